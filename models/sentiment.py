"""The tone of a message, from the words that carry one. It shapes a reply's opening and never a decision."""

import re
from typing import Literal

_NEGATIVE = re.compile(
    r"\b(?:angry|furious|livid|upset|annoy|frustrat|disappoint|disgust|disgrace|unacceptable|ridiculous|outrage|appall"
    r"|terrible|awful|horrible|worst|useless|rubbish|garbage|scam|rip[- ]?off|theft|thieves|robbery|unhappy|fed up"
    r"|sick (?:of|and)|had enough|a joke|pathetic|shameful|dissatisf|wtf|damn|fuck|shit|hate\b"
    r"|not (?:ok|on|good enough)\b|(?:not|n't|never) (?:\w+ )?(?:happy|pleased|impressed|satisfied|great|helpful"
    r"|amused))|[😡😠🤬😤👎]"
)
_POSITIVE = re.compile(
    r"\b(?:love|great|brilliant|wonderful|excellent|fantastic|amazing|awesome|perfect|delighted|happy|pleased|helpful"
    r"|lifesaver|superb|thanks? (?:you )?(?:so|very) much|appreciate (?:it|your|the|all))|[😊😀😍🙂👍❤🎉]"
)


def sentiment(text: str) -> Literal["negative", "neutral", "positive"]:
    """`text` is in lower case. One complaint outweighs any courtesy."""
    return "negative" if _NEGATIVE.search(text) else "positive" if _POSITIVE.search(text) else "neutral"
