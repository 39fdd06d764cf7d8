"""Whether a message is in English and, where a few common words or the script tell, which language it is in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from tillkeeper.models.wording import Spelling, words

_COMMON = {
    "de": "ich und nicht bitte mein meine meinen das ist der wurde habe möchte zweimal doppelt kündigen danke nein "
    "rechnung sie mir ein eine wo geld zurück warum wie für mit ja abo haben kann",
    "es": "el los las mi por favor quiero que una han cobrado dos veces gracias sí hola dónde está factura reembolso "
    "suscripción cancelar necesito del puedo dinero cuenta pero cómo qué la de en es y",
    "fr": "je le les mon ma mes pas été deux fois merci oui bonjour vous est une voudrais veux annuler abonnement "
    "remboursement facture jai pour où moi résilier plaît sil nous et la de du",
    "it": "il mio mia sono stato due volte grazie vorrei voglio non che ho abbonamento rimborso fattura favore disdire "
    "annullare ciao buongiorno perché della di è sì la",
    "nl": "ik het een mijn niet wil graag twee keer bedankt opzeggen abonnement factuur geld terug waar voor van "
    "heb kunt alstublieft nee de ja",
    "pl": "nie się proszę chcę moja moje mój dwa razy dziękuję zwrot faktura anulować subskrypcję tak jest czy gdzie",
    "pt": "eu meu minha não fui cobrado duas vezes obrigado obrigada sim olá quero assinatura fatura você uma gostaria "
    "onde dinheiro cancelar reembolso por favor que de",
    "sv": "jag och inte att vill har min två gånger tack avsluta prenumeration faktura är för pengarna tillbaka nej",
    "tr": "ve bir benim lütfen iptal istiyorum iki kez teşekkürler evet hayır fatura iade için aboneliğimi etmek",
}
_LANGUAGES_OF = {
    word: [code for code, common in _COMMON.items() if word in common.split()]
    for word in " ".join(_COMMON.values()).split()
}
_SCRIPTS = {
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "HANGUL": "ko",
    "CJK": "zh",
    "GREEK": "el",
    "HEBREW": "he",
    "THAI": "th",
}
_BEYOND_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")
_LONGEST = 600  # characters looked at


def language(sentences: Sequence[str], spelling: Spelling) -> str:
    text = " ".join(sentences)[:_LONGEST]
    said = [word for word in words(text) if word.isalpha()]
    english = sum(word in spelling.known and word not in _LANGUAGES_OF for word in said)
    if english > 0.6 * len(said) and text.isascii():
        return "en"
    letters = _BEYOND_LATIN.findall(text)
    if len(letters) > 0.3 * sum(map(len, said)):
        scripts = {unicodedata.name(letter, "?").split()[0] for letter in letters}
        return next((code for script, code in _SCRIPTS.items() if script in scripts), "other")
    votes = Counter(code for word in said for code in _LANGUAGES_OF.get(word, ()))
    unknown = [word for word in said if word not in spelling.known and word not in _LANGUAGES_OF]
    strange = sum(not word.isascii() or not spelling.is_a_word(spelling.mend(word)) for word in unknown)
    for code, count in votes.most_common(1):
        if count + strange > len(said) / 2 and 3 * count >= strange:
            return code
    return "other" if len(said) >= 3 and strange > 0.6 * len(said) else "en"
