"""A grammar of yes and no. Text comes in lower case, without apostrophes, with entities as placeholders."""

import re
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum

from tillkeeper.models.wording import words

_POLITE = r"(?:(?:please|kindly|just|do|now|so|then) ){0,3}"
_MAY = (
    rf"{_POLITE}(?:(?:you (?:can|may|should)|youre (?:free|welcome|good|clear|ok|fine) to|feel free to|lets|let us"
    r"|(?:can|could|would) you|(?:i|we)(?: would|d)? (?:really |do |still |definitely )?(?:like|love|want"
    r"|wish)(?: you)? to|(?:(?:im|i am|we are|were) )?(?:very |quite |more than )?(?:happy|ready|glad|content|ok|fine"
    r"|good)(?: for you)? to"
    rf"|(?:i|we)(?: will|ll)|(?:i|we) (?:authori[sz]e|ask) you to) )?{_POLITE}(?:go (?:ahead|on) (?:and )?"
    r"|proceed (?:to|and) )?"
)
_THAT = (
    r"(?:it|that|this|so|both|them|all of (?:it|that)|it all|everything"
    r"|the (?:same|above|lot|needful|thing|deed|honou?rs)|(?:exactly |just )?(?:that"
    r"|what you (?:said|described|suggest(?:ed)?|proposed?|offered|wrote))"
    r"|(?:the|your|this|that|those|these) (?:offer|proposal|quote|terms|request|arrangement|price|amount"
    r"|details|conditions))"
)
_ONE = r"(?:it|that|this|me|us|(?:my|our|the|this|that) (?:subscription|plan|account|membership|service|renewal))"
_GOOD = (
    r"(?:(?:all|just|totally|absolutely|completely|perfectly|very|really|quite|exactly|entirely) )?(?:good|great|fine"
    r"|ok|perfect|right|correct|fair|alright|all right|acceptable|agreeable|reasonable|lovely|wonderful|brilliant"
    r"|excellent|fantastic|ideal|grand|awesome|amazing|spot on|in order)"
)
_I = r"(?:(?:i|we) (?:(?:hereby|herewith|therefore|do|can|fully|totally|happily|gladly|am|are) )?|im )"
_DEED = (
    r"(?:(?:(?:the|my|our|this|that|a) )?(?:full |plan )?(?:refund|cancellation|termination|closure|upgrade|downgrade"
    r"|switch|change|move|credit)(?: to {plan})?|(?:closing|ending|cancelling)(?: it| (?:the|my|our) (?:account"
    r"|subscription))?|(?:moving|switching) to {plan})"
)
_NOUN = rf"(?:(?:both )?{_DEED}(?: and (?:to )?{_DEED})?)"

# These say yes, but may be said of something else: "yes, I got your e-mail".
_ASSENT = re.compile(
    r"y|ya|yah|ye|yea|yeah|yeh|yh|yas|yes|yess|yep|yup|yessir|aye|ok|okey dokey|okey doke|alright|alrighty|all right"
    r"|righto|(?:too|damn|dead) right"
    r"|sure|sure thing|for sure|of course|absolutely|definitely|certainly|affirmative|you bet|very well|👍|✅|👌|✔"
    r"|(?:(?:(?:thats|that is|it is|its|this is|that would be|thatd be|youre|you are) )?(?:(?:very|absolutely"
    r"|definitely|certainly|totally|completely|quite|exactly|indeed|so) )?(?:true|correct|accurate|affirmative))"
    r"|(?:thats|that is|it is) (?:it|so|the case|a fact)|you(?:ve| have)? got (?:it|that)(?: right)?"
    r"|(?:id|i would|ill|i will|i) (?:say|vote|go with) yes|most (?:definitely|certainly)|indeed|exactly|precisely"
    r"|totally|perfect|agreed|(?:(?:thats|that is|youre|you are) )(?:(?:exactly|absolutely|quite) )?(?:right|correct)"
    r"|correct"
    rf"|(?:(?:that|this|it|that all|all|everything) )?(?:sounds?|looks?|seems?) (?:{_GOOD}|like a plan)"
    r"(?: to (?:me|us))?"
    r"|(?:(?:that|this|it) )?(?:works|will work|suits (?:me|us))(?: (?:fine|well|perfectly|great))?(?: for (?:me|us))?"
    rf"|(?:thatd|that would|that will|thatll) be {_GOOD}"
    r"|(?:thats|that is|this is) (?:perfect|great|fine|acceptable|grand)"
    rf"|(?:(?:thats|its|that is|it is|is) )?{_GOOD} (?:by|with|for) (?:me|us)"
)
# These tell the desk to act.
_ORDER = re.compile(
    r"(?:yes|yeah|yep|ok|sure) please|approved?|accepted|confirmed|authori[sz]ed|(?:its a |done )?deal|by all means"
    r"|be my guest|gladly|you (?:can|may) do(?: it)?"
    r"|(?:thats|its|that is|it is|(?:the|my) answer is) (?:a )?(?:big |definite |firm )?(?:yes|go)(?: from (?:me|us))?"
    rf"|{_MAY}(?:go (?:right |straight )?ahead|proceed|go for it|go on|carry on|continue|crack on|fire away"
    rf"|move (?:forward|ahead)|press (?:on|ahead)|go through)(?: with (?:{_THAT}|{_NOUN}))?"
    rf"|{_MAY}(?:(?:do|process|action|apply|finali[sz]e|execute|complete|go with|run with) {_THAT}"
    r"|make (?:it|that) (?:so|happen)|put (?:it|that) through|get (?:it|that) (?:done|sorted)|get on with it|lock it in"
    r"|pull the trigger|send it through|sort it(?: out)?)|please do|lets go|(?:ill|i will|we will) take (?:it|that)"
    rf"|{_I}(?:confirm|accept|approve|authori[sz]e|agree|consent)(?: (?:to |with |of )?{_THAT})?|confirm|agree"
    rf"|(?:accept|approve|agree to|agree with) {_THAT}"
    rf"|{_I}(?:confirm|accept|approve|authori[sz]e|agree|consent) (?:to |with )?{_NOUN}"
    rf"|(?:im|i am|we are|were) (?:sure|certain|positive|in|on board|in agreement|(?:happy|fine|ok|good) with {_THAT})"
    r"|(?:thats|that is|this is) (?:exactly |just |precisely )?what (?:i|we) (?:want|wanted|need|asked for|would like)"
    r"|you have (?:my|our|the) (?:full )?(?:approval|consent|permission|blessing|go ahead|ok|green light"
    r"|authori[sz]ation|confirmation)|(?:green light|thumbs up)(?: from (?:me|us))?"
    rf"|yes(?: please)? to (?:both|all|everything|all of (?:it|that)|that|{_NOUN})"
    r"|(?:(?:please )?(?:consider|take|treat) this(?: (?:e ?mail|message|reply))?(?: as)?|this is|here is|heres) "
    r"(?:my|our) (?:(?:written|formal) )?(?:approval|confirmation|consent|acceptance|authori[sz]ation|go ahead)"
    rf"|(?:{_THAT}|{_NOUN}|the pro ?rat(?:a|ed) (?:charge|invoice|fee)) (?:is|are|has been) (?:hereby )?"
    r"(?:approved|accepted|agreed|authori[sz]ed)|(?:lets )?make it official|do the needful"
    r"|good to go|count (?:me|us) in|no objections?"
)
# The action asked for again in the customer's words. Which action it is, `consent` checks against the quote.
_RESTATED = re.compile(
    rf"{_MAY}(?:(?:cancel|end|terminate|close|bin|axe|kill) (?!that$|this$){_ONE}|pull the plug|cancel away"
    r"|refund(?: (?:it|me|us|that|(?:the|my|that) (?:charge|payment|money|{amount})|{amount}|{id}))?"
    rf"|(?:process|issue|do|make|send|apply|put through) {_NOUN}|put {_NOUN} through|send the money back"
    rf"|(?:switch|move|change|upgrade|downgrade) {_ONE}(?: over| up| down)?(?: to (?:the )?{{plan}}(?: plan)?)?"
    rf"|(?:switch|move|change|upgrade|downgrade) to (?:the )?{{plan}}(?: plan)?"
    rf"|put {_ONE} on (?:the )?{{plan}}(?: plan)?)"
)
# These neither agree nor take anything away from a yes.
_NEUTRAL = re.compile(
    r"please|and|so|then|well|oh|ah|now|indeed|sir|madam|maam|mate|dear|hi|hello|hey|period|asap|{name}"
    r"|hon|love|pal|bud|buddy|man|bro|dude|boss|friend|guys|folks|lah|obviously"
    r"|both(?: of them| things)?|the two(?: things| of them)?|all of it"
    r"|(?:many )?(?:thanks|thank you|cheers|ta)(?: (?:so|very) much| a lot| again| kindly| a million)?"
    r"(?: for (?:your|the|all your|all the) (?:help|time|patience|assistance|(?:quick|fast) (?:help|reply|response)))?"
    r"|(?:much|i) appreciated?(?: it)?|appreciate it|right (?:now|away)|straight away"
    r"|as soon as (?:(?:it is )?possible|you can)|at your (?:earliest )?convenience|the sooner the better|for me|for us"
    rf"|(?:(?:thats|that is|its|it is|this is|everything is) )?{_GOOD}|cool|super|nice|sweet|exactly|(?:i|we) do"
    r"|i would|at (?:the end of (?:the|this|my|our) (?:current |paid )?(?:billing )?(?:period|cycle|term)|period end)"
    r"|(?:just |exactly )?(?:as|like) (?:you |youve |you have )?(?:said|say|described?|proposed?|quoted|outlined"
    r"|suggest(?:ed)?|discussed|offered|stated|wrote)"
    r"|(?:the )?{amount} is (?:fine|right|correct|ok|good)|fair enough|no (?:problem|worries)|why not"
    rf"|{_MAY}(?:cancel|switch|upgrade|downgrade)|go|for (?:that|this)|[🙏😊🙂😀❤]"
)
_NO = re.compile(
    r"n|no|noo|nope|nah|naw|negative|no way|(?:absolutely|definitely|certainly|of course|better|lets|please do) not"
    r"|👎|❌|never mind|forget (?:it|that|about it)|(?:please )?(?:dont"
    r"|do not)(?: (?:bother|proceed|go ahead|do (?:it|that)))?|stop|abort|declined?|i decline|(?:ill )?pass"
    r"|(?:id|i would) rather not|leave it(?: as it is| as is| alone)?|(?:i |ive |i have )?changed my mind|no need"
    r"|not interested|(?:(?:thats|that is|it is|its) )?(?:(?:not |in)(?:correct|right|true)|wrong|false|a no)"
)
_AGREEING = (_NEUTRAL, _ASSENT, _RESTATED, _ORDER)
_BEFORE_A_REASON = {"and", "because", "since", "as", "thanks", "thank", "sorry"}
_PAUSE = re.compile(r"[,.;:!()…]+| [-–—]+ |[–—]")
_LONGEST_PHRASE = 14
_LONGEST_CLAUSE = 30


class Strength(IntEnum):
    NEUTRAL = 0
    ASSENT = 1
    RESTATED = 2
    ORDER = 3


def clauses(sentence: str) -> list[list[str]]:
    return [said for part in _PAUSE.split(sentence) if (said := words(part))]


def agreement_in(sentence: str, taught: Collection[str] = ()) -> tuple[Strength, str]:
    """How strongly the sentence's known phrases agree, and the words that the grammar does not know."""
    strength, rest = Strength.NEUTRAL, []
    for clause in clauses(sentence):
        reached = _tiles(clause, _AGREEING, taught)
        end = max(reached)
        if end < len(clause):  # "go ahead and thanks for your trouble" agrees, and "go ahead and explain" does not
            end = max(at for at in reached if _may_stop(clause, at, reached[at]))
        found, unknown = reached[end], clause[end:]
        for at in (at for at, word in enumerate(unknown) if word == "so" and at):
            if (last := _tiles(unknown[at:], _AGREEING, taught).get(len(unknown) - at)) is not None:
                found, unknown = max(found, last), unknown[:at]
                break
        strength = max(strength, Strength(found))
        rest += [" ".join(unknown)] if unknown else []
    return strength, ", ".join(rest)


def is_a_yes(phrase: str) -> bool:
    return len(phrase) > 1 and bool(_ASSENT.fullmatch(phrase) or _ORDER.fullmatch(phrase))


def refuses(sentences: Iterable[str]) -> bool:
    found = [_tiles(said, (_NEUTRAL, _NO), ()).get(len(said)) for sentence in sentences for said in clauses(sentence)]
    return None not in found and any(found)


def opens_with_no(sentence: str) -> bool:
    return clauses(sentence)[:1] in ([["no"]], [["nope"]], [["nah"]])


def _may_stop(clause: list[str], at: int, strength: int) -> bool:
    if at and strength == Strength.ASSENT:
        return clause[at - 1] in ("yes", "yeah", "yep", "yup", "ok")
    follows = clause[at + (clause[at] == "and") :][:1]
    return not at or (clause[at] in _BEFORE_A_REASON and bool({*follows} & {*_BEFORE_A_REASON, "i", "have"}))


def _tiles(clause: list[str], patterns: Sequence[re.Pattern[str]], taught: Collection[str]) -> dict[int, int]:
    """Each count of opening words that known phrases cover, with the last pattern that any of them needs."""
    reached = {0: 0}
    for start in range(min(len(clause), _LONGEST_CLAUSE)):
        for end in range(start + 1, min(len(clause), start + _LONGEST_PHRASE) + 1) if start in reached else ():
            phrase = " ".join(clause[start:end])
            fits = [rank for rank, pattern in enumerate(patterns) if pattern.fullmatch(phrase)]
            if fits or phrase in taught:
                reached[end] = max(reached.get(end, 0), reached[start], fits[-1] if fits else Strength.ASSENT)
    return reached
