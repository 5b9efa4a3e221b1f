"""The extractor as the training loop sees it."""

from pathlib import Path

from torch import Tensor

from docevent import metrics
from docevent.models.arguments.extractor import Extractor
from docevent.models.arguments.network import RetrievalT5, add_tokens, load_t5
from docevent.models.arguments.prompts import Prompter
from docevent.models.arguments.training_set import TrainingSet
from docevent.models.devices import Share, default_device
from docevent.settings import T5Settings


class ExtractorLearner:
    fresh = ()

    def __init__(self, data: TrainingSet, settings: T5Settings, saved: Path | None) -> None:
        """Start from the pretrained model or, to resume, from the folder that `save` wrote."""
        t5 = load_t5(str(saved / "t5") if saved else settings.model, settings.dropout)
        if not saved:
            add_tokens(t5, data.vocabulary.meanings())
        self.network = RetrievalT5(t5.to(default_device()), data.index.demonstrations, settings)
        self.examples = data.examples
        self._settings = settings
        self._dev = data.dev
        prompter = Prompter(data.vocabulary, data.ontology, settings)
        self.extractor = Extractor(prompter, self.network, data.index, data.dev_vectors)

    @property
    def state(self) -> dict[int, Tensor]:
        """The bank, which earlier weights made."""
        return self.network.bank

    @state.setter
    def state(self, bank: dict[int, Tensor]) -> None:
        self.network.bank = bank

    def before_step(self, step: int, share: Share) -> None:
        # An epoch starts with the bank that dev was scored with, which the weights determine:
        # a resumed run rebuilds the very same one.
        period = self._settings.refresh_steps
        if not self.network.bank or (period and step and step % period == 0):
            self._refresh_bank(share)

    def score_dev(self, share: Share) -> float:
        """Arg-C F1."""
        self._refresh_bank(share)
        predicted = share(self.extractor.predict, self._dev)
        return metrics.score(self._dev, predicted, heads=False)["arg_c"]["f1"]

    def save(self, folder: Path) -> None:
        self.extractor.save(folder)

    def _refresh_bank(self, share: Share) -> None:
        network = self.network
        if self._settings.uses_bank and network.demonstrations:
            network.bank = {}
            encodings = share(
                lambda indices: [
                    row.to("cpu", copy=True) for row in network.constant_encodings(indices)
                ],
                range(len(network.demonstrations)),
            )
            network.bank = {i: row.to(network.t5.device) for i, row in enumerate(encodings)}
