"""What the desk remembers: of a ticket, of a customer, and across customers."""
