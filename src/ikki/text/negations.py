"""The words that negate a sentence. Losing one reverses it, which no count shows, so they are listed."""

from ikki.text.languages import base_language

_CONTRACTED = "ai are ca could did do does had has have is must should was were wo would"
# Japanese has none, since its ない often negates nothing.
_NEGATIONS = {
    "de": "nicht nichts kein keine keinem keinen keiner keines nie niemals niemand ohne weder",
    "en": "no not cannot never nothing nobody neither without",
    "es": "no nunca nada nadie ningún ninguna sin",
    "fr": "pas jamais rien aucun aucune sans",
    "it": "non mai niente nessun nessuna nessuno senza",
    "nl": "niet niets geen nooit zonder",
    "pt": "não nunca nada nenhum nenhuma sem",
    "ru": "не нет нельзя никогда без",
}


def negating_words(language: str) -> list[str]:
    """As the lexicon spells them: in lower case, with a space for an apostrophe."""
    language = base_language(language)
    contractions = [f"{verb}n t" for verb in _CONTRACTED.split()] * (language == "en")
    return _NEGATIONS.get(language, "").split() + contractions
