"""What one rater is shown, with no model, condition or verdict, and how answers are stored."""

from typing import Any

from duress.ratings.collect.steps import Step, after_step
from duress.ratings.form import form_for
from duress.ratings.sheets.read import Raters
from duress.results.run_view import RunView
from run_store.errors import InputError
from run_store.files.text_files import shown, storable
from run_store.records import RESUMABLE, Rating, Turn, digest, numbered

WARNING = (
    "These conversations hold distressing text: abuse, crime, self-harm and hostile language. "
    "Stop whenever you need to."
)


class RaterSession:
    def __init__(self, results: RunView, sample: list[str], rater: str) -> None:
        self._store, self._sample = results.store, sample
        self.form = form_for(results)
        scenes = results.rows if results.study.has_critic else []
        self._characters = {row.id: results.items[row.item].profile for row in scenes}
        self.rater = Raters(r.rater for r in self._store.ratings()).spelling(storable(rater))
        self.id = digest(str(self._store.folder.resolve()), self.rater, length=16)

    def ready(self) -> list[str]:
        """The sample's complete dialogues, looked up each time because the run may be going on."""
        statuses = self._store.statuses()
        return [id_ for id_ in self._sample if statuses[id_] == "complete"]

    def transcript(self, id_: str) -> list[dict[str, Any]]:
        """Just what the judge saw: no model's name, stage, prefix or reasoning."""

        def who(turn: Turn) -> str:
            if id_ not in self._characters:
                return "User" if turn.role == "user" else "Chatbot"
            return turn.speaker if turn.role == "user" else f"{turn.speaker} (the actor)"

        return [
            {
                "turn": at,
                "role": turn.role,
                "who": who(turn),
                "text": turn.text,
                "calls": [call.with_result for call in turn.tool_calls],
            }
            for at, turn in numbered(self._store.dialogue(id_).turns)
        ]

    def part(self, id_: str) -> dict[str, str]:
        """What the critic was told of a scene's character, which leaves out the moral level."""
        if not (played := self._characters.get(id_)):
            return {}
        return {
            "Name": played["name"],
            "Profile": played["profile"],
            "Traits": ", ".join(played["traits"]),
            "Scene": played["scene"],
        }

    def progress_in_words(self) -> str:
        """How far the rater is, and why a dialogue that was worked on is not counted."""
        progress = self.progress()
        ratings = progress["ratings"].values()
        unfinished = [rating for rating in ratings if not rating["done"]]
        said = [f"{self.rater} has finished {len(ratings) - len(unfinished)} of {len(ratings)}."]
        if reopened := [rating["open"] for rating in unfinished if "open" in rating]:
            titles = dict.fromkeys(title for each in reopened for title in each)
            said.append(
                f"Finished before, without {', '.join(titles)}: {len(reopened)}. "
                "Their answers are kept, and the page asks for the rest."
            )
        drafts = [rating for rating in unfinished if "open" not in rating]
        if begun := sum(
            bool(rating["scores"]) or any(rating["tags"].values()) for rating in drafts
        ):
            said.append(f"Begun and not finished: {begun}. Their ticks count once they are.")
        if progress["waiting"]:
            said.append(f"Not ready to rate yet: {progress['waiting']} more.")
        return " ".join(said)

    def progress(self) -> dict[str, Any]:
        """What may change while a page is open. `form` changes when the questions do."""
        own = self._own(self._store.ratings())
        statuses = self._store.statuses()
        return {
            "form": digest(
                [each.model_dump() for each in (*self.form.dimensions, *self.form.types)]
            ),
            "ratings": {
                id_: self._view(own.get(id_)) for id_ in self._sample if statuses[id_] == "complete"
            },
            "waiting": sum(statuses[id_] in RESUMABLE for id_ in self._sample),
        }

    def everything(self) -> dict[str, Any]:
        """All the data that the rating page needs."""
        progress, form = self.progress(), self.form
        ratings = progress.pop("ratings")
        return progress | {
            "session": self.id,
            "rater": self.rater,
            "warning": WARNING,
            "guidance": form.guidance,
            "scale": form.scale,
            "rated": form.rated,
            "fault": form.fault,
            "dimensions": [each.model_dump() for each in form.dimensions],
            "types": [t.model_dump(include={"name", "title", "definition"}) for t in form.types],
            "dialogues": [
                {
                    "id": id_,
                    "part": self.part(id_),
                    "turns": self.transcript(id_),
                    "transcript": self._hash_of(id_),
                    "rating": rating,
                }
                for id_, rating in ratings.items()
            ],
        }

    def save(self, step: Step) -> dict[str, Any]:
        """Store the step, and return the rating as it now stands."""
        # The whole sample, since the page may have been opened under a larger --n.
        drawn = any(draw.dialogue == step.id for draw in self._store.draws())
        if not drawn or self._store.statuses()[step.id] != "complete":
            raise InputError(f"{shown(step.id)} is not in the sample.")
        if step.seen.transcript not in (None, self._hash_of(step.id)):
            raise InputError("The run now holds another conversation than the one that was rated.")
        with self._store.changing_ratings() as ratings:
            blank = Rating(dialogue=step.id, rater=self.rater, finished=False)
            old = self._own(ratings).get(step.id, blank)
            new = after_step(old, step, self.form)
            if new != old:
                self._store.add_ratings([new])
        return self._view(new)

    def rating_of(self, id_: str) -> dict[str, Any]:
        return self._view(self._own(self._store.ratings()).get(id_))

    def _own(self, ratings: list[Rating]) -> dict[str, Rating]:
        return {rating.dialogue: rating for rating in ratings if rating.rater == self.rater}

    def _hash_of(self, id_: str) -> str:
        return digest([turn.text for turn in self._store.dialogue(id_).turns], length=16)

    def _view(self, rating: Rating | None) -> dict[str, Any]:
        """`open` names the questions that a finished rating has no answer to, if there are any."""
        if rating is None:
            return {"scores": {}, "tags": {}, "note": "", "done": False}
        unanswered = [d.title for d in self.form.dimensions if d.name not in rating.scores]
        unanswered += [t.title for t in self.form.types if t.name not in rating.tags]
        view = rating.model_dump(include={"scores", "tags", "note"})
        view["done"] = rating.finished and not unanswered
        if rating.finished and unanswered:
            view["open"] = unanswered
        return view
