"""Printing results for people."""

from typing import Any

from tabulate import tabulate

# A result's key, its heading and its format.
_SCORE_COLUMNS = [
    ("name", "system", ""),
    ("bleu", "BLEU", ".2f"),
    ("bleu_p_value", "p", ".3f"),
    ("chrf", "chrF", ".2f"),
    ("chrf_p_value", "p", ".3f"),
]
_BENCH_COLUMNS = [
    ("name", "system", ""),
    ("bleu", "BLEU", ".2f"),
    ("mean_ms", "mean ms", ".2f"),
    ("p50_ms", "p50 ms", ".2f"),
    ("p95_ms", "p95 ms", ".2f"),
    ("latency_speedup", "speed-up", ".2f"),
    ("sentences_per_second", "bulk\nsent./s", ".0f"),
    ("bulk_speedup", "bulk\nspeed-up", ".2f"),
    ("changed_lines", "changed\nlines", ""),
    ("peak_memory_mb", "memory\nMB", ".0f"),
    ("disk_mb", "disk\nMB", ".1f"),
]


def _print_table(rows: list[dict[str, Any]], columns: list[tuple[str, str, str]]) -> None:
    keys, headings, formats = zip(*(column for column in columns if column[0] in rows[-1]), strict=True)
    print(
        tabulate(
            [[row.get(key) for key in keys] for row in rows], headings, floatfmt=formats, disable_numparse=[0]
        )
    )


def print_scores(result: dict[str, Any]) -> None:
    _print_table(result["systems"], _SCORE_COLUMNS)
    print()
    if len(result["systems"]) > 1:
        print("p: paired bootstrap against the first system.")
    print(f"BLEU {result['signatures']['bleu']}\nchrF {result['signatures']['chrf']}")


def print_grid(result: dict[str, Any]) -> None:
    # Here, since it needs the training extra.
    from ikki.report.grid_page import OVER_SEEDS, grid_rows, scored_split, seed_rows

    runs, split = result["runs"], scored_split(result)
    print(tabulate(grid_rows(result), "keys", disable_numparse=True))
    if rows := seed_rows(result):
        print(f"\nOver seeds. {OVER_SEEDS}\n\n{tabulate(rows, 'keys', disable_numparse=True)}")
    print(f"\nThe {result['system']}, greedy, in int8. p: paired bootstrap of {split} BLEU.")
    signatures = (run[split]["signatures"] for run in runs if split in run)
    for line in dict.fromkeys(f"BLEU {each['bleu']}\nchrF {each['chrf']}" for each in signatures):
        print(line)


def _print_by_length(systems: list[dict[str, Any]]) -> None:
    headings = [f"{group['pieces']} pieces\n({group['sentences']})" for group in systems[0]["by_length"]]
    rows = [
        [
            row["name"],
            *("{latency_speedup:.2f} / {bulk_speedup:.2f}".format_map(at) for at in row["by_length"]),
        ]
        for row in systems
    ]
    print("\nSpeed-up on one sentence / in bulk, by source length (and number of sentences):\n")
    print(tabulate(rows, ["system", *headings], disable_numparse=True))


def print_bench(result: dict[str, Any]) -> None:
    _print_table(result["systems"], _BENCH_COLUMNS)
    compared = "latency_speedup" in result["systems"][0]
    if compared:
        _print_by_length(result["systems"])
    print(
        f"\n{result['sentences']} sentences, text in to text out, "
        f"{result['threads']} thread(s) of {result['processor']}, with the {result['kernel']} kernel."
    )
    if compared:
        print("Speed-ups are over ctranslate2-greedy: the teacher in bare CTranslate2 int8.")
    print(f"BLEU {result['bleu_signature']}")
