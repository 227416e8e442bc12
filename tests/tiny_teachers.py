"""A tiny Hugging Face model of each family, with random weights."""

import io
import json

import pytest
import sentencepiece
import torch

from ikki.corpus.synthetic import generate_pairs

transformers = pytest.importorskip("transformers")

SHAPE = {"d_model": 32, "max_position_embeddings": 512, "init_std": 0.5} | {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 32}.items()
}


def write_pieces(*paths, **ids):
    lines, model = (line for pair in generate_pairs(200, seed=1) for line in pair), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, vocab_size=150, minloglevel=2, **ids
    )
    for path in paths:
        path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(number) for number in range(3, len(processor))]


def write_vocabulary(folder, pieces):
    (folder / "vocab.json").write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))
    return str(folder / "vocab.json")


def marian(folder):
    sides = folder / "source.spm", folder / "target.spm"
    pieces = ["</s>", "<unk>", *write_pieces(*sides), "<pad>"]
    tokenizer = transformers.MarianTokenizer(*map(str, sides), write_vocabulary(folder, pieces))
    pad = len(pieces) - 1
    special = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    config = transformers.MarianConfig(vocab_size=len(pieces), scale_embedding=True, **special, **SHAPE)
    return tokenizer, transformers.MarianMTModel(config), "", []


def m2m_100(folder):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *write_pieces(folder / "sentencepiece.bpe.model")]
    files = write_vocabulary(folder, pieces), str(folder / "sentencepiece.bpe.model")
    tokenizer = transformers.M2M100Tokenizer(*files, src_lang="en")
    config = transformers.M2M100Config(vocab_size=len(pieces) + 108, **SHAPE)  # 100 languages, 8 fillers
    return tokenizer, transformers.M2M100ForConditionalGeneration(config), "", [tokenizer.get_lang_id("de")]


def nllb(folder):
    write_pieces(folder / "sentencepiece.bpe.model", model_type="bpe")
    tokenizer = transformers.NllbTokenizer.from_pretrained(folder, src_lang="eng_Latn")
    tokenizer.add_tokens(["deu_Latn", "eng_Latn"], special_tokens=True)
    tokenizer.src_lang = "eng_Latn"
    model = transformers.M2M100ForConditionalGeneration(
        transformers.M2M100Config(vocab_size=len(tokenizer), **SHAPE)
    )
    return tokenizer, model, "", [tokenizer.convert_tokens_to_ids("deu_Latn")]


def t5(folder):
    write_pieces(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    tokenizer, prefix = transformers.T5Tokenizer.from_pretrained(folder), "the dog sees "
    shape = {
        "d_model": 32,
        "d_kv": 16,
        "d_ff": 32,
        "num_layers": 1,
        "num_heads": 2,
        "initializer_factor": 5.0,
    }
    tasks = {"translation_en_to_de": {"prefix": prefix}}
    config = transformers.T5Config(
        vocab_size=len(tokenizer), decoder_start_token_id=0, task_specific_params=tasks, **shape
    )
    return tokenizer, transformers.T5ForConditionalGeneration(config), prefix, []


def save_teacher(family, folder):
    folder.mkdir()
    torch.manual_seed(0)
    tokenizer, model, prefix, start = family(folder)
    tokenizer.save_pretrained(folder)
    model.eval().save_pretrained(folder)
    (folder / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n")
    return tokenizer, model, prefix, start
