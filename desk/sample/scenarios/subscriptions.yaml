- name: A cancellation takes effect at the period's end
  account: &team
    plan: Team
    price: 49.00
    tier: standard
    region: US
    other_plans: {Starter: 12.00, Business: 199.00}
    charges:
      - days_ago: 10
  conversation:
    - customer: Please cancel my subscription.
    - customer: yes
  expect: {status: resolved, subscription: {cancel_at_period_end: true}}

- name: A no leaves everything as it was
  account: *team
  conversation:
    - customer: Please cancel my subscription.
    - customer: No, keep it.
  expect: {status: resolved}

- name: An upgrade is invoiced for the days left
  today: 2026-09-11
  account: *team
  conversation:
    - customer: Please upgrade us to the Business plan.
    - customer: yes
  expect: {invoiced: 100.00, subscription: {plan_id: Business}, cites: plan-changes}

- name: A question is answered from the handbook, without an account
  conversation:
    - customer: Which payment methods do you accept?
  expect: {status: resolved, cites: payment-methods, skips: decide_eligibility}

- name: A question that the handbook does not answer goes to a person
  account: *team
  conversation:
    - customer: Do you have a referral programme?
  expect: {status: handed_off, cites: []}
