"""Which language a text is in, and the codes that name languages."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from syncline.errors import InputError
from syncline.text.characters import WORD, clean, fold, lower, script_of
from syncline.text.lexicon import look_up


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ISO_639_1 = _set(
    """aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz
    ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik
    io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml
    mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd
    se sg sh si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve
    vi vo wa wo xh yi yo za zh zu"""
)
# Library codes, withdrawn codes, and varieties that are written like their parent language.
_ALIASES: dict[str, str] = dict(
    re.findall(
        r"(\w+)>(\w+)",
        """alb>sq arm>hy baq>eu bur>my chi>zh cze>cs dut>nl fre>fr geo>ka ger>de gre>el ice>is mac>mk mao>mi
        may>ms per>fa rum>ro slo>sk tib>bo wel>cy iw>he in>id ji>yi jw>jv mo>ro cmn>zh wuu>zh arb>ar arz>ar
        ary>ar pes>fa prs>fa swh>sw zsm>ms fil>tl hbo>he uzs>uz gug>gn fuv>ff""",
    )
)
# OpenAI's service states a language by its English name.
_NAMES: dict[str, str] = dict(
    re.findall(
        r"(\w+)>(\w+)",
        """afrikaans>af arabic>ar armenian>hy azerbaijani>az belarusian>be bosnian>bs bulgarian>bg catalan>ca
        chinese>zh croatian>hr czech>cs danish>da dutch>nl english>en estonian>et finnish>fi french>fr
        galician>gl german>de greek>el hebrew>he hindi>hi hungarian>hu icelandic>is indonesian>id italian>it
        japanese>ja kannada>kn kazakh>kk korean>ko latvian>lv lithuanian>lt macedonian>mk malay>ms marathi>mr
        maori>mi nepali>ne norwegian>no persian>fa polish>pl portuguese>pt romanian>ro russian>ru serbian>sr
        slovak>sk slovenian>sl spanish>es swahili>sw swedish>sv tagalog>tl tamil>ta thai>th turkish>tr
        ukrainian>uk urdu>ur vietnamese>vi welsh>cy""",
    )
)
# Scripts that serve one language far more than any other.
_SCRIPT_LANGUAGES = {
    "hangul": "ko", "thai": "th", "lao": "lo", "khmer": "km", "myanmar": "my", "greek": "el",
    "georgian": "ka", "armenian": "hy", "hebrew": "he", "thaana": "dv", "gurmukhi": "pa", "gujarati": "gu",
    "oriya": "or", "tamil": "ta", "telugu": "te", "kannada": "kn", "malayalam": "ml", "sinhala": "si",
    "ethiopic": "am", "tibetan": "bo",
}  # fmt: skip
_SHARED_SCRIPTS = {"cyrillic", "arabic", "devanagari", "bengali"}

# Frequent in English and rare as words of other languages.
_ENGLISH = _set(
    """the and that you with this have from they were what which would could should there their been she it
    not but his him your our my are had has does did who how when where why than then them these those about
    into because just very some any out if of at by hello thanks said please mr mrs yes yeah okay one two
    three four five seven eight nine"""
)
# Frequent in English, but common words elsewhere too.
_SHARED = _set(
    "a i in is to was he we me so no on an as am be do for her or all will can us up go oh hi six ten"
)
# Frequent in other languages, and listed in CMUdict as loans or names.
_FOREIGN = _set(
    """der das ist und ich nicht ein eine sie wir du den dem mit auf zu von sind es ja nein guten gut danke
    bitte le les la de des et est un une je il elle nous vous que qui ne pas dans sur au ce en oui non merci
    bonjour el los las del y por con una se lo si su hola gracias buenos di che da per ciao grazie em um het
    een van ik dat och att jag er og bir ve bu ne ben sen mi na nie hallo mein tres dos uno cinco deux
    trois"""
)
# A short text gives little evidence, so these start ahead by this many nats.
_WIDELY_USED = _set("en de fr es it pt nl tr pl ru uk ar fa hi zh ja id vi sv cs ro hu fi da no bn")
_HEAD_START = 4.0
# What a word outside the dictionary counts for, where a common English word counts 1.
_UNKNOWN = -0.7
_DICTIONARY_WEIGHT = 30.0
# A text of so few words leaves the audio to choose among languages this many nats apart.
_FEW_WORDS, _CLOSE = 15, 6.0
_SAMPLE_PIECES, _PIECE_LENGTH = 40, 150


def likely_languages(given: str | None, lines: Sequence[str], stated: str | None = None) -> tuple[str, ...]:
    """The one that the user gave or the file states, or else those that the text may be in, best first."""
    if code := chosen_language(given):
        return (code,)
    with suppress(InputError):
        if stated and (code := chosen_language(_NAMES.get(stated.lower(), stated))):
            return (code,)
    return _detect(_sample(lines))


def chosen_language(given: str | None) -> str | None:
    """Its code, ISO 639-1 where one exists, or None if the language is left open."""
    return None if given is None or given.strip().lower() in ("auto", "und") else normalise_code(given)


def normalise_code(given: str) -> str:
    code: str = re.split("[-_]", given.strip().lower())[0]
    code = _ALIASES.get(code, code)
    if code in _ISO_639_1:
        return code
    if not re.fullmatch("[a-z]{3}", code):
        raise InputError("bad_language", f"Unknown language {given!r}. Use an ISO 639 code: en, tur, pt-BR.")
    from icu4py.locale import Locale

    return Locale(code).language or code


def _sample(lines: Sequence[str]) -> str:
    """Pieces from all through the text, so that a preface in another language does not decide."""
    text = " ".join(lines)
    if len(text) > _SAMPLE_PIECES * _PIECE_LENGTH:
        starts = range(0, len(text), len(text) // _SAMPLE_PIECES)
        text = " ".join(text[start : start + _PIECE_LENGTH] for start in starts)
    # Notes such as "[Chorus]" and "ANNA:" are often in another language than the speech.
    spoken = re.sub(r"\[[^\[\]]*\]|\b[A-Z_]{2,}\d*:", " ", text)
    # The particle in "Ludwig van Beethoven" is part of a name.
    spoken = re.sub(r"(\b[A-Z][a-z]+ )(?:van|von|de|da|di)( [A-Z])", r"\1\2", spoken)
    return clean(spoken if WORD.search(spoken) else text)


def _detect(text: str) -> tuple[str, ...]:
    words = WORD.findall(text)
    letters = Counter(map(script_of, "".join(words)))
    # One of these characters says as much as several letters.
    weights = Counter(
        {script: count * (3 if script in ("han", "hangul") else 1) for script, count in letters.items()}
    )
    weights["han"] += 2 * weights.pop("kana", 0)
    # Latin names and terms are common in other scripts' texts, and the reverse is rare.
    weights["latin"] //= 2
    script = weights.most_common(1)[0][0] if weights.total() else "latin"
    if script == "han":
        return ("ja" if letters["kana"] * 20 > letters["han"] or _is_japanese(text) else "zh",)
    if script in _SCRIPT_LANGUAGES:
        return (_SCRIPT_LANGUAGES[script],)
    words = [word for word in words if script_of(word[0]) == script]
    if script != "latin":
        return _classify(words, 0.0)[:1] if script in _SHARED_SCRIPTS else ("und",)
    evidence = _english_evidence(words)
    if evidence >= 0.5:
        return ("en",)
    ranked = _classify(words, evidence)
    # A few names and loans can look like any language.
    is_open = (
        len(set(words)) <= _FEW_WORDS and (evidence > -0.35 or len(ranked) > 1) and "".join(words).isascii()
    )
    return tuple(dict.fromkeys((*ranked, "en"))) if is_open else ranked[:1]


def _is_japanese(text: str) -> bool:
    """Whether a text without kana has characters, such as 駅 and 気, that only Japanese uses."""
    kanji = [char for char in text if script_of(char) == "han"]
    chinese = [char.encode("gb2312", "ignore") or char.encode("big5", "ignore") for char in kanji]
    own = sum(
        bool(char.encode("shift_jis", "ignore"))
        for char, code in zip(kanji, chinese, strict=True)
        if not code
    )
    return own * 10 > len(kanji)


def _english_evidence(words: list[str]) -> float:
    """From -1 to 1: how much more the words look like English than like another language."""
    values, names = [], 0
    for word in set(words):
        plain = lower(word, "en")
        if plain in _FOREIGN:
            values.append(-1.0)
        elif plain in _ENGLISH:
            values += [1.0, 1.0]
        elif _is_inflected(plain):
            values.append(1.0)
        elif plain in _SHARED:
            values.append(0.5)
        elif word[0].isupper() and not (word.isupper() and len(word) > 4):
            # A name says little about the language around it.
            names += 1
        elif look_up(plain):
            values.append(0.3)
        else:
            # English keeps the accents of a few loans, such as "café".
            values.append(0.0 if look_up("".join(map(fold, plain))) else _UNKNOWN)
    if not words or (values and min(values) > 0 and sum(values) >= 0.8 and "".join(words).isascii()):
        return 1.0
    return sum(values) / (len(values) + names / 2)


def _is_inflected(word: str) -> bool:
    """Whether CMUdict has this word in other forms too, as it has few of its many foreign names and loans."""
    if len(word) < 3 or not look_up(word):
        return False
    if re.search("(?:n't|'s|'m|'re|'ll|'ve|'d|ing|ed|ly|ness|ght)$", word):
        return True
    stem = word.removesuffix("s").removesuffix("e")
    return any(look_up(form) for form in (f"{stem}ing", f"{word}ly", f"{word}{word[-1]}ing", f"{word}ness"))


def _classify(words: list[str], english_evidence: float) -> tuple[str, ...]:
    """The likeliest language, and those close behind it."""
    import py3langid

    scores = dict(py3langid.rank(f" {' '.join(words)} "))
    del scores["zxx"]
    for code in scores:
        scores[code] += _HEAD_START * (code in _WIDELY_USED)
    scores["en"] += _DICTIONARY_WEIGHT * english_evidence
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    close = [code for code in others if code in _WIDELY_USED and scores[code] > scores[best] - _CLOSE]
    return tuple(map(normalise_code, (best, *close[:3])))
