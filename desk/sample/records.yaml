# The sample company's records. A time is a number of days from now.
customers:
  - {id: ACM-7742, name: Acme Bakery, email: accounts@acme-bakery.example, tier: standard, region: US}
  - {id: BRK-2210, name: Brickyard Studio, email: office@brickyard.example, tier: standard, region: US}
  - {id: CDR-5083, name: Cedar Freight, email: finance@cedar-freight.example, tier: standard, region: US}
plans:
  - {id: starter-month-usd, name: Starter, interval: month, amount: "12.00", currency: USD}
  - {id: team-month-usd, name: Team, interval: month, amount: "49.00", currency: USD}
  - {id: business-month-usd, name: Business, interval: month, amount: "199.00", currency: USD}
subscriptions:
  - {id: sub_7742, customer_id: ACM-7742, plan_id: team-month-usd, status: active, quantity: "1", unit_amount: "49.00",
     period_start: -3, period_end: 27, cancel_at_period_end: "false"}
  - {id: sub_2210, customer_id: BRK-2210, plan_id: starter-month-usd, status: active, quantity: "3", unit_amount: "12.00",
     period_start: -22, period_end: 8, cancel_at_period_end: "false"}
  - {id: sub_5083, customer_id: CDR-5083, plan_id: business-month-usd, status: active, quantity: "1", unit_amount: "199.00",
     period_start: -2, period_end: 28, cancel_at_period_end: "false"}
invoices:
  - {id: INV-1041, customer_id: ACM-7742, subscription_id: sub_7742, issued_at: -33, amount: "49.00", currency: USD, description: "Team plan, monthly"}
  - {id: INV-1088, customer_id: ACM-7742, subscription_id: sub_7742, issued_at: -3, amount: "49.00", currency: USD, description: "Team plan, monthly"}
  - {id: INV-1060, customer_id: BRK-2210, subscription_id: sub_2210, issued_at: -22, amount: "36.00", currency: USD, description: "Starter plan, monthly"}
  - {id: INV-1093, customer_id: CDR-5083, subscription_id: sub_5083, issued_at: -2, amount: "199.00", currency: USD, description: "Business plan, monthly"}
charges:
  - {id: PP-87004, customer_id: ACM-7742, invoice_id: INV-1041, created_at: -33, amount: "49.00", currency: USD, status: succeeded, disputed: "false"}
  - {id: PP-88212, customer_id: ACM-7742, invoice_id: INV-1088, created_at: -3, amount: "49.00", currency: USD, status: succeeded, disputed: "false"}
  - {id: PP-88213, customer_id: ACM-7742, invoice_id: INV-1088, created_at: -3, amount: "49.00", currency: USD, status: succeeded, disputed: "false"}
  - {id: PP-87530, customer_id: BRK-2210, invoice_id: INV-1060, created_at: -22, amount: "36.00", currency: USD, status: succeeded, disputed: "false"}
  - {id: PP-88340, customer_id: CDR-5083, invoice_id: INV-1093, created_at: -2, amount: "199.00", currency: USD, status: succeeded, disputed: "false"}
orders:
  - {id: "40417", customer_id: ACM-7742, placed_at: -6, status: shipped, carrier: UPS, tracking: 1Z0417AC7742}
