"""decode_eager.py SECONDS: Hugging Face's greedy decoding, by a Llama with random weights."""

import sys

import torch
from looping import loop
from transformers import LlamaConfig, LlamaForCausalLM

PROMPT_TOKENS, NEW_TOKENS = 128, 16

torch.manual_seed(0)
config = LlamaConfig(
    hidden_size=2048,
    intermediate_size=8192,
    num_hidden_layers=16,
    num_attention_heads=32,
    num_key_value_heads=8,
)
with torch.device("cuda"):
    model = LlamaForCausalLM(config).bfloat16().eval()
    prompt = torch.randint(config.vocab_size, (1, PROMPT_TOKENS))
answers = set()


def step():
    tokens = model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        min_new_tokens=NEW_TOKENS,
        max_new_tokens=NEW_TOKENS,
        do_sample=False,
        pad_token_id=0,
    )
    answers.add(tuple(tokens[0].tolist()))


loop(step, float(sys.argv[1]))
print(f"different answers: {len(answers)}")
