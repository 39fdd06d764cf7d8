# The tickets that `tillkeeper demo` plays.
- title: A double charge is refunded
  customer: ACM-7742
  messages: ["Why was I charged twice this month?"]
- title: A late refund is declined, with the reason
  customer: BRK-2210
  messages: ["We haven't really used it this month. Can I have my money back?"]
- title: A large refund pauses for a person
  customer: CDR-5083
  messages: ["This isn't the right fit for us. Please refund our latest payment.", "Yes, go ahead."]
- title: A returning customer is remembered
  customer: ACM-7742
  messages: ["Hi again, what came of my last ticket?"]
