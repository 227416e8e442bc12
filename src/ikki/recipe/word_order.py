"""Whether two languages put their words in different orders."""

# Languages whose verb usually comes last. Between one of these and any other, most of a sentence must move.
_VERB_FINAL = {
    *("ja", "ko", "mn", "my", "bo", "dz", "eu", "ka", "qu", "ay"),
    *("tr", "az", "tk", "uz", "ug", "kk", "ky", "tt", "ba"),  # Turkic
    *("hi", "ur", "bn", "as", "or", "pa", "gu", "mr", "ne", "si", "sd", "mai", "bho", "sa"),  # Indo-Aryan
    *("fa", "tg", "ps", "ku", "ckb"),  # Iranian
    *("ta", "te", "kn", "ml"),  # Dravidian
    *("am", "ti", "so", "om"),  # of the Horn of Africa
}


def word_orders_differ(source: str, target: str) -> bool:
    return (source in _VERB_FINAL) != (target in _VERB_FINAL)
