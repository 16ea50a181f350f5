"""The sounds that the built-in model tells apart. A sound's position here is its unit id."""

# CMUdict's phones, without stress.
ENGLISH = (
    "AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY", "F", "G", "HH", "IH", "IY",
    "JH", "K", "L", "M", "N", "NG", "OW", "OY", "P", "R", "S", "SH", "T", "TH", "UH", "UW", "V", "W", "Y",
    "Z", "ZH",
    # CMUdict's AH0: short and colourless, unlike the stressed vowel of "cut".
    "AX",
)  # fmt: skip

# Broad classes that serve every other language. "ə" is any central vowel, "ü" any front rounded one,
# "h" any back fricative, "ch" and "j" the affricates of "church" and "judge", "y" the glide of "yes".
WORLD = (
    "a", "e", "i", "o", "u", "ə", "ü", "p", "b", "t", "d", "k", "g", "f", "v", "s", "z", "sh", "zh", "ch",
    "j", "h", "m", "n", "l", "r", "w", "y",
)  # fmt: skip

# The broad sounds of each English phone: for English words in other languages, and for training.
BROAD = {phone: (phone.lower(),) for phone in ENGLISH} | {
    "AA": ("a",), "AE": ("a",), "AH": ("a",), "AO": ("o",), "AW": ("a", "u"), "AY": ("a", "i"), "AX": ("ə",),
    "DH": ("d",), "EH": ("e",), "ER": ("ə", "r"), "EY": ("e", "i"), "HH": ("h",), "IH": ("i",), "IY": ("i",),
    "JH": ("j",), "NG": ("n",), "OW": ("o", "u"), "OY": ("o", "i"), "TH": ("f",), "UH": ("u",), "UW": ("u",),
}  # fmt: skip
VOWELS = frozenset([*"aeiouəü", *(phone for phone in ENGLISH if phone[0] in "AEIOU")])
# Broad sounds that are often heard for each other, or spelt so.
_KINDRED = "p b, t d, k g, s z, sh zh ch j, f v, m n, i y ü, u w o, e ə"
KINDRED = {sound: group.split()[0] for group in _KINDRED.split(",") for sound in group.split()}
