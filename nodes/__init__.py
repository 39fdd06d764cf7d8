"""The nodes of the support graph, one module each, in the order that a ticket meets them:

    classify             read an answer (`quotes`, `answers`) or new requests (`asks`, `evidence`)
    retrieve_policy      answer questions from the handbook
    investigate          a chat model's bounded tool loop (`investigation/in_a_ticket`)
    fetch_records        answer look-ups (`statements`, `recall`), and find the records meant (`charges`, `pins`)
    decide_eligibility   weigh the rules
    gated_action         take proposals through the gate, report them (`outcomes`), and hand off (`hand_offs`)
    record_memory        keep what the turn was about
    reply                store the reply and the ticket's status
    review               pause for a reviewer
    wake                 start a turn that has no message (`turns`)

They share `state`, `parts` and the reply under way (`draft`, `templates`). `chat/` has their uses of a chat model.
"""
