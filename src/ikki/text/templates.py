"""The tags of template languages: Jinja, Handlebars, Go, Smarty, ERB, PHP, Blade, Angular and others."""

import re

# Each repeat stops at the next opener, so that unclosed tags take linear time.
TEMPLATE = r"""
    \{\{!?--(?:[^{-]|\{(?!\{!?--)|-(?!-\}\}))*+--\}\} | \[%[ +-](?:[^\[%]|\[(?!%)|%(?!\]))*+%\]
  | @php\b(?:[^@]|@(?!php|endphp))*+@endphp
  | \{%(?:[^{%]|\{(?!%)|%(?!\}))*+%\}
  | \{\#\s(?:[^{\#]|\{(?!\#)|\#(?!\}))*+\#\}
  | \{\{(?:[^{}]|\{(?!\{)|\}(?!\}))*+\}\}\}?
  | \{(?:[\#:/][a-z]|(?:if|elseif|else|foreach)\b)[^{}]*+\}
  | <%(?:[^<%]|<(?!%)|%(?!>))*+%>
  | <\?(?:[^<?]|<(?!\?)|\?(?!>))*+\?>
  | </?\#[a-z][^<>]*+>
  | (?<![A-Za-z0-9])(?:\}[ ]?)?(?:
        (?:[@\#](?:else[ ]?if|if|unless|foreach|forelse|for|while|switch|case)[ ]?|@[a-z]++)
        \((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)
      | (?:@(?:else|end[a-z]++|auth|guest|empty|default|break|defer)|\#(?:else|end))(?![A-Za-z0-9_@]|\.\w)
    )(?:[ ]\{(?![{%]))?
"""
_VALUE = re.compile(
    r"\{\{(?!!?--)|\[%[ +-]++[a-z]|@(?:lang|yield|json)\(|"
    r"<%[=-]\s|<%=|<\?(?:=|php\s+(?:echo|print)\b)|\{%-?\s*(?:url|static|now)\b"
)
_BLOCK = re.compile(r"\{\{[-~]?\s*(?:[#/^]|else\b|(?:if|range|with|define|block)\s+[^\s|}])")
_END = re.compile(r"\{\{-?\s*end\s*-?\}\}")


def has_blocks(text: str) -> bool:
    return "{{" in text and _BLOCK.search(text) is not None


def is_logic(tag: str, among_blocks: bool) -> bool:
    """Whether a tag opens or closes a branch, and writes no value. Alone, `{{ end }}` is a variable."""
    return not _VALUE.match(tag) or bool(_BLOCK.match(tag) or (among_blocks and _END.match(tag)))
