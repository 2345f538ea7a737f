"""The network that a stage trains, and its loss."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from guji_components.compact.module import CompactEncoder
from guji_components.compact.vocabulary import BIGRAM_BEFORE, CONTEXT
from guji_components.devices import autocast

from .batches import Batch
from .recipe import Stage
from .teacher import Teacher

#: How many of the most frequent characters the guesser chooses from.
_GUESSED = 6144
#: A teacher's share in the target of a mark. The edition's own mark has the rest.
_TAUGHT_SHARE = 0.75


class Network(nn.Module):
    """The encoder, a linear head for each task, and a head that guesses masked characters."""

    def __init__(self, encoder: CompactEncoder | Teacher, classes: dict[str, int]) -> None:
        super().__init__()
        self.encoder, shape = encoder, encoder.shape
        self.heads = nn.ModuleDict(
            {name: nn.Linear(shape.output, n) for name, n in classes.items()}
        )
        for weight in self.heads.parameters():
            nn.init.zeros_(weight)
        self.guesser = nn.Linear(shape.width, min(encoder.characters.num_embeddings, _GUESSED))
        # Ids go by frequency, so Zipf's law gives the guesser its prior.
        self.guesser.bias.data = -1.5 * torch.log(torch.arange(self.guesser.out_features) + 100.0)
        self.mix: Callable[..., Tensor] = encoder.mix

    def speed_up(self) -> None:
        """Compile the encoder. A teacher's blocks are all alike, so one serves for all."""
        if isinstance(self.encoder, Teacher):
            for block in self.encoder.blocks:
                block.compile(dynamic=False)
        else:
            self.mix = torch.compile(self.encoder.mix, dynamic=False)

    def forward(self, features: Tensor) -> Tensor:
        with autocast(features.device):
            return self.mix(*self.encoder.embed(features))

    def backpropagate(
        self, batches: Sequence[Batch], taught: Sequence[dict[str, Tensor]], stage: Stage
    ) -> dict[str, Tensor]:
        """Add one step's gradients; return the mean loss of each corpus and head.

        `taught` has the chances of each source's whole corpus. Nothing here waits for a GPU.
        """
        features = torch.cat([batch.features for batch in batches])
        ngrams = features[:, BIGRAM_BEFORE:CONTEXT]
        ngrams *= torch.rand(ngrams.shape, device=ngrams.device) >= stage.ngram_dropout
        parts = self(features).split([len(batch.features) for batch in batches])

        losses, terms = {}, []
        for source, batch, labels, part in zip(stage.sources, batches, taught, parts, strict=True):
            weight = source.weight / len(features)
            vectors = self.encoder.output(part).index_select(0, batch.places)
            for head in batch.targets | labels:
                scores = self.heads[head](vectors).log_softmax(1)
                if head in labels:
                    chances = labels[head][batch.rows].float()
                    if head in batch.targets:
                        share = _TAUGHT_SHARE * batch.bare[:, None]
                        chances = batch.targets[head].float().lerp(chances, share)
                    mean = -(scores * chances).sum(1).mean()
                else:
                    mean = -scores.where(batch.targets[head], -1e9).logsumexp(1).mean()
                terms.append(mean * (len(vectors) * weight))
                losses[f"{source.name}/{head}"] = mean.detach()
            if stage.mask_weight and len(batch.masked):
                with autocast(features.device):
                    guesses = self.guesser(part.index_select(0, batch.masked))
                truth = batch.ids.where(batch.ids < self.guesser.out_features, -1)
                total = F.cross_entropy(guesses.float(), truth, ignore_index=-1, reduction="sum")
                terms.append(total * (stage.mask_weight * weight))
                losses[f"{source.name}/masked"] = total.detach() / len(truth)
        torch.stack(terms).sum().backward()
        return losses
