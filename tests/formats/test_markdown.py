import pytest

from ikki.errors import IkkiError

# What is between « and » is translated.
PAGE = """---
title: «The dog»
slug: the-dog
---

import Dog from './dog';

# «Big dog» {#big}

«Setext»
======

> [!NOTE]
> - [x] «Feed» **«the»** `dog` «and» [«its cat»](a_b.md "Title")\\
>   «then rest»[^1]

1. «See» <https://a.b/c> «and» ![«a bird»](b.png) «or» $a_1 * b_1 * c$

   ```js
   let dog = "cat"
   ```

       indented code

| «Name» | «Age» |
|---|--:|
| `a\\|b` «dog» | 3 |

:::tip «Good dog»
«Sit» {{ page.a_b | c }} «down»
:::

!!! note "«Bad dog»"
    «Stay»

$$
dog = cat
$$

<p align="center"><img src="a.png" alt="«A dog»"> «Run»</p>

<!-- A comment -->

[^1]: «Note»

[ref]: https://a.b "Title"
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_prose_is_translated(translate_file, newline):
    parts = PAGE.replace("\n", newline).replace("»", "«").split("«")
    expected = "".join(part.swapcase() if number % 2 else part for number, part in enumerate(parts))
    assert translate_file("markdown", "".join(parts)) == expected


def test_a_wrapped_paragraph_is_one_text(translate_file):
    assert translate_file("markdown", "> The dog\n> runs\nfast\n") == "> tHE DOG RUNS FAST\n"


def test_a_link_that_is_its_own_reference_still_works(translate_file):
    written = translate_file("markdown", "See [dog] and [Dog][]\n\n[dog]: a.md\n")
    assert written == "sEE [DOG][dog] AND [dOG][Dog]\n\n[dog]: a.md\n"


@pytest.mark.parametrize(
    ("source", "term", "expected"),
    [
        ("dog", "*a* <b> [c] &amp; d_e", "\\*a\\* \\<b> \\[c\\] \\&amp; d_e"),
        ("dog", "1. a", "1\\. a"),
        ("dog", "# a", "\\# a"),
        ("|dog|\n|-|", "a|b", "|a\\|b|\n|-|"),
    ],
)
def test_new_text_stays_text(translate_file, source, term, expected):
    assert translate_file("markdown", source, terms={"dog": term}) == expected


def test_emphasis_still_works_beside_japanese_punctuation(translate_file):
    written = translate_file("markdown", "cat **dog** cat", target="ja", terms={"dog": "「犬」", "cat": "猫"})
    assert written == "猫 **「犬」** 猫"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n" + ">" * 5_000 + " Dog", "line 2: .* depth of over 100"),
        ("---\na: b\nc: d: e\n---\n", "line 3: .* YAML"),
    ],
    ids=range(2),
)
def test_a_faulty_page_is_refused(translate_file, source, message):
    with pytest.raises(IkkiError, match=message):
        translate_file("markdown", source)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_colon_does_not_turn_text_between_two_rules_into_front_matter(translate_file, end):
    page = "---\n\nNote well\n\n---\n".replace("\n", end)
    written = translate_file("markdown", page, model=lambda _: "Hinweis: gut")
    assert written == end + page.replace("Note well", "Hinweis: gut")
