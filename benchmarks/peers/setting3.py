"""The peer: Setting 3 as the paper states it, on transformers' own forward pass and `generate`.

Every demonstration is encoded again for every example, with gradients in training. Otherwise it
is written to be quick: padding only to the longest, a fused optimizer, and on a CPU one example's
demonstrations at a time, which stay in its cache.
"""

from itertools import batched

import torch
from transformers.modeling_outputs import BaseModelOutput

from docevent.models.arguments.sampling import mean_pool, pseudo_demonstrations
from docevent.models.devices import pad_ids


class PlainSetting3:
    def __init__(self, t5, demonstrations):
        self.t5 = t5
        self.demonstrations = demonstrations
        self.on_gpu = t5.device.type == "cuda"

    def train(self, examples, batch_size):
        self.t5.train()
        optimizer = torch.optim.AdamW(self.t5.parameters(), lr=5e-5, fused=True)
        for batch in batched(examples, batch_size):
            tokens = sum(len(example.target) for example in batch)
            for part in batched(batch, 4 if self.on_gpu else 1):
                labels, real = pad_ids([example.target for example in part], self.t5.device)
                with torch.autocast("cuda", torch.bfloat16, enabled=self.on_gpu):
                    loss = self.t5(**self.memory(part), labels=labels.masked_fill(~real, -100)).loss
                (loss * real.sum() / tokens).backward()
            torch.nn.utils.clip_grad_norm_(self.t5.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    @torch.no_grad()
    def generate(self, examples, max_length):
        self.t5.eval()
        records = []
        for batch in batched(examples, 16):
            with torch.autocast("cuda", torch.bfloat16, enabled=self.on_gpu):
                rows = self.t5.generate(**self.memory(batch), max_new_tokens=max_length).tolist()
            end = self.t5.config.eos_token_id
            records += [row[1 : row.index(end) if end in row else None] for row in rows]
        return records

    def memory(self, examples):
        states, mask = self.encode([example.ids for example in examples])
        retrieved = [self.demonstrations[i] for example in examples for i in example.neighbours]
        parts = batched(retrieved, len(retrieved) if self.on_gpu else 20)
        pooled = torch.cat([mean_pool(*self.encode(part)) for part in parts])
        pooled = pooled.view(len(examples), -1, pooled.shape[-1])
        lengths = torch.tensor([example.schema_length for example in examples], device=mask.device)
        pseudo = pseudo_demonstrations(states, mask, lengths, pooled, noise=self.t5.training)
        return {
            "encoder_outputs": BaseModelOutput(torch.cat([pseudo, states], dim=1)),
            "attention_mask": torch.cat([mask.new_ones(pseudo.shape[:2]), mask], dim=1),
        }

    def encode(self, rows):
        ids, mask = pad_ids(rows, self.t5.device)
        return self.t5.encoder(input_ids=ids, attention_mask=mask).last_hidden_state, mask
