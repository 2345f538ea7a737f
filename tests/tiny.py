"""Tiny random checkpoints, of the kinds that are published for Classical Chinese."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, BertTokenizerFast

PIECES = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *"，。「□三月不见之也张良至咸阳後韩信"]


def write_model(folder, kind="bert", pieces=PIECES, **changes):
    """As in GuwenBERT and GujiGPT, a RoBERTa and a GPT have BERT's tokenizer."""
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    BertTokenizerFast(folder / "vocab.txt").save_pretrained(folder)
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"max_position_embeddings": 114, "intermediate_size": 24, "vocab_size": len(pieces)}
    config = AutoConfig.for_model(kind, pad_token_id=1, **sizes | changes)
    torch.manual_seed(0)
    model = AutoModelForCausalLM if kind == "gpt2" else AutoModelForMaskedLM
    model.from_config(config).save_pretrained(folder)
    return folder
