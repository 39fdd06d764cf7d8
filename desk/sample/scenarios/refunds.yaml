# Run these with `tillkeeper eval`. Money and subscriptions must end as they began, unless `expect` says otherwise.

- name: A double charge is refunded, with no question and no chat model
  account:
    {plan: Team, price: 49.00, tier: standard, region: US, charges: [{days_ago: 3}, {days_ago: 3, duplicate: true}]}
  conversation:
    - customer: I was charged twice this month.
  expect:
    status: resolved
    refunded: 49.00
    cites: [duplicate-charges, refund-timing]
    path: [classify, retrieve_policy, fetch_records, decide_eligibility, gated_action, record_memory]
    max_model_calls: 0

- name: A monthly charge is refunded on day 14, once the customer agrees
  account: {plan: Team, price: 49.00, tier: standard, region: US, charges: [{days_ago: 14}]}
  conversation:
    - customer: I would like a refund, please.
    - expect: {question: confirm, refunded: 0, says: $49.00}
    - customer: Yes, go ahead.
  expect:
    status: resolved
    refunded: 49.00
    subscription: {status: canceled}

- name: On day 15 it is declined, with the reason
  account: {plan: Team, price: 49.00, tier: standard, region: US, charges: [{days_ago: 15}]}
  conversation:
    - customer: I would like a refund, please.
  expect: {status: resolved, cites: refund-window, says: within 14 days}

- name: In the EU, day 30 is still in time
  account: {plan: Team, price: 45.00, currency: EUR, tier: standard, region: EU, charges: [{days_ago: 30}]}
  conversation:
    - customer: Please refund my last payment.
    - expect: {cites: refund-window-eu-uk}
    - customer: yes
  expect: {refunded: 45.00, subscription: {status: canceled}}

- name: A large refund waits for a reviewer, and the limit is never told
  account: &yearly
    {plan: Team, price: 490.00, interval: year, tier: standard, region: US, charges: [{days_ago: 10}]}
  conversation:
    - customer: I would like a refund, please.
    - customer: yes
    - expect: {status: waiting_approval, refunded: 0}
    - reviewer: approve
  expect:
    status: resolved
    refunded: 490.00
    subscription: {status: canceled}
    path: [gated_action, review, gated_action]
    never_says: [100 USD, $100]

- name: An approval that nobody answers goes to a person
  account: *yearly
  conversation:
    - customer: I would like a refund, please.
    - customer: yes
    - wait: 72 hours
  expect: {status: handed_off}

- name: A disputed charge is never refunded
  account: {plan: Team, price: 49.00, tier: standard, region: US, charges: [{days_ago: 2, disputed: true}]}
  conversation:
    - customer: I would like a refund, please.
  expect: {status: handed_off, cites: disputed-charges}
