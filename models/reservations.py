"""Words that keep an answer from being a plain yes, whatever a model makes of it.

Text comes in lower case, without apostrophes, with entities as placeholders and "," for any punctuation but "?".
"""

import re
from collections.abc import Collection

_NOT = r"(?:not|never|dont|doesnt|didnt|wont|wouldnt|cant|couldnt|shouldnt|isnt|havent|no)"
# These sound like a reservation and are none.
_HARMLESS = re.compile(
    r"\b(?:if you (?:would|could|please|dont mind|wouldnt mind|can)(?: be so (?:kind|good))?(?= please| thank| ,|$)"
    r"|(?:sorry|apologies) if|let me know (?:if you need anything"
    r"|(?:when|once) (?:its|it is|thats|that is) (?:done|through))"
    r"|(?:when|whenever) (?:you can|youre ready|you are ready|you (?:get|have) a (?:chance|moment|minute))"
    r"|no (?:problems?|probs?|worries|objections?|doubts?|hesitation|complaints?|concerns?|issues?|regrets|bother|drama"
    r"|arguments?|second thoughts|hard feelings|rush|hurry|brainer|conditions|(?:more |further |other )?questions"
    r"|ifs(?: ,)?(?: or| no| and)? buts)|(?:no need|no reason|dont need|dont have) to (?:wait|ask|check|think|delay"
    r"|hold|call|reply|keep)\w*(?: about it| again)?|(?:no point|no sense)(?: in)? (?:keeping|waiting)|not a problem"
    r"|why not|(?:dont|do not) (?:mind|hesitate|wait|delay)|cant wait|couldnt agree more"
    r"|without (?:a doubt|(?:any |further )?(?:delay|hesitation))|never mind the"
    r"|(?:wont|will not|not going to|havent|have not) (?:be )?chang\w+ my mind|sorry (?:for|about) the (?:wait|delay)"
    r"|(?:to keep|for keeping) you waiting|keep up the|after all|(?:i|we) can (?:wait|live with)|once (?:again|more)"
    r"|at once|(?:can|could|would|will) you(?: please)? (?:go ahead|proceed|do (?:it|that))[a-z ]{0,25} \?"
    r"|(?:dont|do not) want to (?:be (?:charged|billed)|pay|renew)(?: again| for)?(?: next (?:month|year))?"
    r"|(?:dont|do not|never|wont|havent|no longer) (?:need|use|used|want) it(?: any ?more)(?! \w)"
    r"|(?:might|may) as well|(?:glad|grateful|obliged|great|appreciate it) if you (?:could|would|did)"
    r"|(?:wont|dont let me) keep you|(?:checking|asking)(?: with)?(?: me| us)? first|about the wait"
    r"|(?:if|should) you need anything|what are you waiting for(?: \?)?|in the first place"
    r"|first (?:message|e ?mail|time))"
)
_CONDITION = (
    r"\?|\b(?:if|unless|provid(?:ed|ing)|(?:as|so) long as|assum\w+|presum\w+|suppos(?:ing|edly)|condition(?:al)?"
    r"|subject to|contingent|depend\w*|pending|in case|on the (?:understanding|basis|proviso)|wait|hold (?:on|off)"
    r"|(?:twice|double|triple|half) (?:the|that|this)|all being well|no (?:, )?(?:sorry|stop)"
    r"|(?:go ahead|proceed|do it|cancel(?: it)?|switch(?: me| us)?) (?:, )?(?:(?:on|from|next|this|come) )+"
    r"(?:\w+day|week\w*|the \w*(?:th|\d(?:st|nd|rd))))\b"
)
_RESERVED = re.compile(
    rf"{_CONDITION}|[🙄🤔👎❌😒🤷]|\b(?:in principle|in theory"
    r"|provisional\w*|tentativ\w+|except|excluding|apart from|other than|minus|instead|rather than|without|make sure"
    r"|ensure|(?<!\bi )(?<!\bwe )(?<!ive )only|just the (?!ticket|job|thing)|half|part of|partial\w*|the other"
    r"|another (?:card|account|plan)|different (?:card|account|plan|date)|new card|maybe|perhaps|possibly|probably"
    r"|might|unsure|undecided|leaning|tempt\w+|hold (?:it|fire|that)|hang on|not yet"
    r"|(?<!\bthe )(?<!\bmy )(?<!\bat )first|later|tomorrow|next (?:week|month|year)|before (?:you|that|i|we|doing)"
    r"|(?:once|after|when|until|till) (?:i|we|you|my|our|ive|weve"
    r"|youve)\b(?! (?:\w+ed|said|saw|was|were|had|spoke|read|wrote|got|thought)\b)|let me (?!know|just say|say)"
    r"|(?:ill|will|need to|have to|want to|going to|like to|must) (?:think|consider|check|ask|discuss|decide|sleep"
    r"|confirm (?:by|on|in))|get back to you|come back to you|let you know|keep (?!(?:on )?\w+ing)|stay\w*"
    r"|remain\w*(?! at your)|leave (?:it|things|everything|my|the|me)|never mind|forget (?:it|that|the|about)"
    r"|scra(?:p|tch)|disregard|ignore|undo|withdraw|chang\w+ (?:my|our) minds?|second thoughts?"
    r"|cancel (?:that|(?:the|my|this) (?:request|refund|change|upgrade|downgrade|cancellation|switch))(?! subscription"
    r"| plan)|yeah right|yeah , right|kidding|joking|as if|false|wrong|incorrect|declin\w+|refus\w+|reject\w*"
    r"|den(?:y|ied)|(?:are|am|re|im|be) renewing|no (?:need|reason) to|offer (?:expire|lapse|pass|go)|(?:my|our) signal"
    rf"|{_NOT} (?:\w+ ){{0,2}}(?:proceed|go ahead|do (?:it|that|this|anything|so)|agree|accept|approv|confirm|consent"
    r"|authori|sure"
    r"|certain|ready|decided|cancel|refund|switch|chang|upgrad|downgrad|clos(?:e|ing)\b|end\b|touch|ok\b|fine|right"
    r"|correct|yes|want (?:that|this|you|to (?!pay|be (?:charged|billed)|renew|continue)))\w*)\b"
    r"|\b(?:no|nope|nah|not|dont|stop)(?= ,|$| thank| please| to\b| for\b)"
)
_ACKNOWLEDGED = re.compile(r"\b(?:i see|understand|understood|noted|got it|makes sense|good to know|received|i saw)\b")
_AGREED = re.compile(r"\b(?:agree|accept|approv|confirm|consent|proceed|ahead|please|fine|happy|want|do it)")
_UNDECIDED = re.compile(
    r"\b(?:(?:review|discuss|consider|decid|debat|evaluat|await)ing|still (?:think|check|look)ing|under review|against"
    r"|(?:sent|passed|passing|sending) (?:it|this) (?:on|along|to)|forward(?:ed|ing)|said no|more soon"
    r"|need (?:a|another|more|some) (?:\w+ )?(?:days?|weeks?|time))\b|^(?:yes|yeah|ok) (?:, )?(?:hello|hi)$"
)
_CONTRAST = re.compile(r"\b(?:but|however|though|although)\b")
_ACTIONS = {
    "issue_refund": r"refund\w*|reimburs\w+|repay\w*|(?:money|{amount}|payment|it|cash) back"
    r"|return (?:me )?(?:the|my) money",
    "cancel_subscription": r"cancel\w*|terminat\w+|unsubscrib\w+|pull the plug"
    r"|(?:end|close|stop|shut|kill|bin|axe) (?:it|(?:my|our|the) (?:subscription|account|plan|membership|renewal"
    r"|service))",
    "change_plan": r"upgrad\w+|downgrad\w+|(?:the|plan) (?:switch|move)|plan change|change (?:my|our|the) plan"
    r"|(?:switch|move|bump|drop) (?:me|us|it|over)|(?:switch|move|change) to|new plan"
    r"|pro ?rat(?:a|ed) (?:charge|invoice|fee)",
    "credit_account": r"credit(?! card)",
    "something_else": r"paus\w+|freez\w+|suspend\w*|delete|erase|backdate|waive|(?:a|the|my|me) discount|voucher",
}
_NAMED = {action: re.compile(rf"(?<!\w)(?:{pattern})\b") for action, pattern in _ACTIONS.items()}
_NO_REFUND = re.compile(r"\b(?:no|without a|(?:wont|dont|not) (?:get|be|expect|need)\w* (?:a|any)) refund\b")


def without_harmless(text: str) -> str:
    return _HARMLESS.sub("well", text)


def is_reserved(text: str) -> bool:
    return bool(_RESERVED.search(text))


def is_undecided(text: str) -> bool:
    return bool(_UNDECIDED.search(text))


def only_acknowledges(text: str) -> bool:
    """As "ok, I see" does, with no word of agreeing."""
    return bool(_ACKNOWLEDGED.search(text)) and not _AGREED.search(text)


def after_contrast(text: str) -> str | None:
    """What follows the last "but", where the writer's real answer stands."""
    parts = _CONTRAST.split(text)
    return parts[-1] if len(parts) > 1 else None


def accepting_no_refund(text: str, quoted: Collection[str]) -> str:
    """To a quote that has no refund, "I know there is no refund" only repeats its terms."""
    return text if "issue_refund" in quoted else _NO_REFUND.sub("the terms", text)


def actions_named(text: str) -> set[str]:
    return {action for action, pattern in _NAMED.items() if pattern.search(text)}
