"""Padded batches through `generate`, for sequence-to-sequence models and any that cannot pack."""

from typing import Any

import torch
from transformers import GenerationConfig

from model_backends.in_process.jobs import Engine, Job

_BATCH = 16


class PaddedEngine(Engine):
    def __init__(self, model: Any, end_token: int) -> None:
        super().__init__()
        self._model = model
        self._end = end_token
        self._waiting: list[Job] = []
        # The jobs do the sampling, so the model's own penalties and limits must stay out of it.
        model.generation_config = GenerationConfig(
            eos_token_id=end_token,
            pad_token_id=end_token,
            decoder_start_token_id=model.generation_config.decoder_start_token_id,
        )

    def step(self, arrived: list[Job]) -> list[Job]:
        waiting = [job for job in self._waiting + arrived if not job.abandoned]
        batch, self._waiting = waiting[:_BATCH], waiting[_BATCH:]
        if not batch:
            return []
        leads = [list(job.lead) for job in batch]
        finished: set[Job] = set()

        def steer(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            only = torch.full_like(logits, -torch.inf)
            for row, (job, lead) in enumerate(zip(batch, leads, strict=True)):
                token = None
                if job not in finished and not job.abandoned:
                    token = lead.pop(0) if lead else job.advance(logits[row].float().cpu())
                if token is None:
                    finished.add(job)
                only[row, self._end if token is None else token] = 0
            return only

        width = max(len(job.prompt) for job in batch)
        ids = [[self._end] * (width - len(job.prompt)) + job.prompt for job in batch]
        mask = [[0] * (width - len(job.prompt)) + [1] * len(job.prompt) for job in batch]
        self._model.generate(
            input_ids=torch.tensor(ids, device=self._model.device),
            attention_mask=torch.tensor(mask, device=self._model.device),
            max_new_tokens=max(len(job.lead) + job.max_tokens for job in batch) + 1,
            logits_processor=[steer],
        )
        return batch
