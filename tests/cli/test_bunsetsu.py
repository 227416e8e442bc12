from concurrent.futures import ThreadPoolExecutor

SENTENCE = "私の兄は本を読む。"


def test_removing_the_tabs_gives_the_input_back(ikki):
    lines = [SENTENCE, "", "Latin only", " ﾈｺが😀 ", "猫\u2028犬", "あ" * 16_384]
    out = ikki("bunsetsu", stdin="\r\n".join(lines).encode("utf-8-sig"))
    assert out.startswith("私の\t兄は\t本を\t読む。\n")
    assert out.replace("\t", "") == "".join(f"{line}\n" for line in lines)


def test_a_line_in_an_open_pipe_is_answered_at_once(ikki):
    with ThreadPoolExecutor(1) as pool, ikki.start("bunsetsu", "--show", "reordered") as process:
        try:
            process.stdin.write(f"{SENTENCE}\n".encode())
            process.stdin.flush()
            answer = pool.submit(process.stdout.readline).result(timeout=60).decode()
        finally:
            process.kill()
    assert answer == "兄\t私の\tは\t読む\t本を\t。\n"


def test_each_objective_is_shown(ikki, tmp_path):
    (tmp_path / "text").write_text(SENTENCE, encoding="cp932")
    out = ikki("bunsetsu", tmp_path / "text", "--encoding=cp932", "--show=objectives")
    mass, bmass, forward, reverse = (line.split("\t") for line in out.strip().split("\n"))
    assert forward == ["brss.f", "兄私のは読む本を。", SENTENCE]
    assert reverse == ["brss.r", SENTENCE, "兄私のは読む本を。"]
    assert (mass[0], bmass[0]) == ("mass", "bmass")
    assert mass[2].strip("＿") in SENTENCE
    assert bmass[1].count("＿") + bmass[2].count("＿") == len(SENTENCE)


def test_objectives_can_be_shown_in_a_models_pieces(ikki, model):
    arguments = "bunsetsu", "--show=objectives", "--tokenizer", model / "tokenizer.model"
    assert "brss.f\t▁The ▁dog\t▁The ▁dog\n" in ikki(*arguments, stdin=b"The dog")


def test_a_malformed_annotation_file_is_located(ikki, tmp_path):
    (tmp_path / "gold.knp").write_text("# S-ID:1\n* 1D\n猫\n", encoding="utf-8")
    assert "gold.knp, line 3" in ikki.error("bunsetsu", tmp_path / "gold.knp")
