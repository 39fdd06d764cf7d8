# The tickets that fill the inbox of `tillkeeper demo --serve`. Each has a new customer, named from these two lists.
# `plan` is a position among the plans of records.yaml, `age` the days since the latest charge, and `then` what staff do.
names: [Alder, Basalt, Copperline, Driftwood, Eastgate, Fernhill, Granite, Harbour, Ironbark, Juniper, Kestrel, Lantern,
        Meadow, Northlight, Orchard, Pinecone, Quarry, Riverside, Saltmarsh, Tidewater]
trades: [Bakery, Cycles, Dental, Design, Florists, Joinery, Logistics, Press, Roasters, Surveying]
staff_reply: Thank you for waiting. I have looked into this, and have sent the details to your billing address.

past:
  - times: 24
    fault: doubled
    say: ["We were charged twice this month.", "There are two identical payments on our statement.",
          "You billed our card twice for the same invoice."]
  - {times: 6, fault: ended, say: ["We cancelled, but you charged us again.", "I was billed after cancelling."]}
  - {times: 9, say: ["I would like a refund, please.", "This isn't right for us. Can we have our money back?"], and: ["Yes, please."]}
  - {times: 6, age: 21, say: ["Please refund our last payment."]}
  - {times: 8, say: ["Please cancel our subscription."], and: ["Yes"]}
  - {times: 8, plan: 0, age: 12, say: ["We would like to upgrade to the Team plan."], and: ["Yes, go ahead."]}
  - times: 22
    say: ["Which payment methods do you accept?", "How do I add our VAT number?", "When does our subscription renew?",
          "How long do you keep our data after we leave?", "Can I see our latest invoice?"]
  - {times: 8, plan: 2, fault: doubled, say: ["We have paid this month's invoice twice."], then: approve}
  - {times: 3, plan: 2, say: ["We would like a refund of the last charge."], and: ["Yes"], then: approve}
  - {times: 1, plan: 2, say: ["Please refund this month."], and: ["Yes"], then: reject}
  - {times: 1, say: ["Do you offer a discount for charities?"], then: close}
  - {times: 1, say: ["Is there a referral programme?"], then: close}
  - {times: 1, say: ["Do you have reseller pricing for accountants?"], then: close}
  - {times: 1, say: ["Is there a student discount?"], then: close}
  - {times: 3, say: ["I need to speak to a person."], then: close}

open:
  - hours_ago: 58
    plan: 2
    fault: doubled
    earlier: When does our subscription renew?
    say: ["Hello, our bank statement shows that you charged us twice for this month's invoice. Could you put that right?"]
  - {hours_ago: 27, seats: 12, age: 5, say: ["We would like our money back for this month, please."], and: ["Yes, please."]}
  - {hours_ago: 9, seats: 3, fault: ended, say: ["We cancelled last week and you have still charged us."]}
  - {hours_ago: 3, plan: 2, seats: 2, fault: doubled, earlier: "How do I add our VAT number?", say: ["Why were we billed twice?"]}
  - {hours_ago: 0.6, plan: 0, seats: 15, age: 1, say: ["I would like a refund, please."], and: ["Yes"]}
  - {hours_ago: 20, say: ["Our company card was stolen and we did not make this payment."]}
  - {hours_ago: 6, plan: 2, tier: enterprise, say: ["We want to cancel our subscription."]}
  - {hours_ago: 2, say: ["Do you give a discount if we pay for two years?"]}
  - {hours_ago: 5, manual: true, fault: doubled, say: ["I was charged twice."]}
  - {hours_ago: 1.5, manual: true, say: ["Please cancel our subscription."], and: ["Yes"]}
