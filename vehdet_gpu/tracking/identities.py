"""Which vehicle each detection is.

A detection that fits no moving track starts a nameless one. Once that has shown its speed, it takes the id of the
absent vehicle whose sequel it is, or else a new one. Speed and heading at both ends make this far surer than matching
single detections to lost tracks.
"""

from typing import Any

import numpy as np

from vehdet_gpu.tracking import absent, motion
from vehdet_gpu.tracking.absent import Absentee
from vehdet_gpu.tracking.glimpses import Glimpse
from vehdet_gpu.tracking.motion import MOVER, Boxes
from vehdet_gpu.tracking.records import HELD, SEEN

COAST_S = 0.45  # unseen for longer, a track is absent
MIN_HITS, MIN_AGE_S = 3, 0.3
MIN_TRAVEL_M, MIN_EVIDENCE = 1.0, 1.0  # for a new id; the evidence is a mean score
MAX_ABSENT = 2000

SIGHTING = np.dtype(
    [
        *[(name, "c16") for name in ("at", "ahead")],
        *[(name, "f8") for name in ("length", "width", "score", "weight", "mean_length")],
        *[(name, "i8") for name in ("serial", "state")],
    ]
)


class Identities:
    def __init__(self) -> None:
        self.ids: dict[int, int] = {}  # of each confirmed serial number; the caller drops those that it is done with
        self._movers = np.empty(0, MOVER)
        self._absent: list[Absentee] = []
        self._looks: dict[int, np.ndarray] = {}  # by serial number
        self._serials = self._last_id = 0
        self._time_s = 0.0

    def alive(self) -> dict[int, int]:
        """The serial number and id of each vehicle that may yet be sighted."""
        movers = [*self._movers[self._movers["id"] > 0], *(each.mover for each in self._absent)]
        return {int(mover["serial"]): int(mover["id"]) for mover in movers}

    def forget(self) -> None:
        self._movers, self._absent, self._looks = self._movers[:0], [], {}

    def see(self, boxes: Boxes, time_s: float) -> np.ndarray:
        """A SIGHTING for each box."""
        self._retire(time_s)
        movers = self._movers
        motion.predict(movers, time_s - self._time_s)
        self._time_s = time_s
        rows, columns = motion.match(movers, boxes, time_s)
        motion.correct(movers, rows, boxes.take(columns), time_s)
        owners = np.full(len(boxes.at), -1)
        owners[columns] = rows
        if len(spare := np.flatnonzero(owners < 0)):
            owners[spare] = len(movers) + np.arange(len(spare))
            movers = self._movers = np.concatenate([movers, motion.begin(boxes.take(spare), self._serials, time_s)])
            self._serials += len(spare)
        ripe = (movers["id"] == 0) & (movers["last_s"] == time_s) & (movers["hits"] >= MIN_HITS)
        if len(young := np.flatnonzero(ripe & (time_s - movers["first_s"] >= MIN_AGE_S))):
            self._name(young)

        sightings = np.empty(len(owners), SIGHTING)
        for name in ("at", "ahead", "length", "width", "score", "weight"):
            sightings[name] = getattr(boxes, name)
        sightings["serial"], sightings["mean_length"] = movers["serial"][owners], movers["length"][owners]
        sightings["state"] = SEEN
        return sightings

    def look(self, glimpse: Glimpse, to_ground: np.ndarray, time_s: float) -> np.ndarray:
        """A SIGHTING for each stopped vehicle that the glimpse shows. Slow ones have their picture taken."""
        to_glimpse, movers = np.linalg.inv(to_ground @ glimpse.to_frame), self._movers
        slow = (abs(movers["velocity"]) < 1.5 * absent.STOPPING_MPS) & (time_s - movers["last_s"] < 0.2)
        for mover in movers[slow & (movers["hits"] >= MIN_HITS)]:
            self._looks[int(mover["serial"])] = absent.portrait(glimpse, to_glimpse, mover)
        self._absent = [each for each in self._absent if not each.expired(time_s)][-MAX_ABSENT:]
        standing = [each for each in self._absent if each.may_stand]
        found = [each for each in standing if each.seek(glimpse, to_glimpse, time_s)]
        for each in standing:
            if self._is_overrun(each):
                each.may_stand, each.found_s = False, each.mover["last_s"]
        return _held([each for each in found if each.may_stand])

    def standing(self) -> np.ndarray:
        """A SIGHTING for each stopped vehicle that nothing says has gone."""
        waiting = [each for each in self._absent if each.may_stand and each.look is not None and not each.misses]
        return _held([each for each in waiting if self._time_s - each.found_s < 2])

    def _is_overrun(self, absentee: Absentee) -> bool:
        """Another vehicle has driven into its place."""
        others, own = self._movers[self._movers["id"] > 0], absentee.mover
        offset = (others["at"] - absentee.at) * own["ahead"].conjugate()
        return bool(((abs(offset.real) < 0.3 * (own["length"] + others["length"])) & (abs(offset.imag) < 1)).any())

    def _retire(self, time_s: float) -> None:
        # At a low frame rate, a track must still outlive one miss.
        patience_s = max(COAST_S, min(2.5 * (time_s - self._time_s), 1.3))
        if (lost := time_s - self._movers["last_s"] > patience_s).any():
            for mover in self._movers[lost]:
                look = self._looks.pop(int(mover["serial"]), None)
                if mover["id"]:
                    self._absent.append(absent.lose(mover, look))
            self._movers = self._movers[~lost]
            self._absent = [each for each in self._absent if not each.expired(time_s)]

    def _name(self, rows: np.ndarray) -> None:
        movers = self._movers
        for row in rows:
            mover = movers[row]
            if old := self._forerunner(mover):
                total = mover["weight"] + old["weight"]
                for name in ("length", "width"):
                    mover[name] += (old[name] - mover[name]) * old["weight"] / total
                mover["id"], mover["weight"] = old["id"], total
            elif self._is_new_vehicle(mover):
                mover["id"] = self._last_id = self._last_id + 1
            if mover["id"]:
                self.ids[int(mover["serial"])] = int(mover["id"])

    def _forerunner(self, mover: Any) -> Any:
        """The track that this one continues, which is then given up."""
        movers = self._movers
        coasting = np.flatnonzero((movers["id"] > 0) & (movers["last_s"] < mover["first_s"]))
        choices = self._absent + [absent.lose(movers[row], None) for row in coasting]
        reach_m = 15 + absent.MAX_HIDDEN_S * abs(mover["velocity"])
        first_at = complex(mover["first_at"])
        costs = [each.cost(mover) if abs(each.at - first_at) < reach_m else np.inf for each in choices]
        if min(costs, default=np.inf) >= absent.GATE:
            return None
        best = int(np.argmin(costs))
        if best < len(self._absent):
            if (look := self._absent.pop(best).look) is not None:
                self._looks.setdefault(int(mover["serial"]), look)
        else:
            row = coasting[best - len(self._absent)]
            movers["id"][row], movers["last_s"][row] = 0, -np.inf
        return choices[best].mover

    def _is_new_vehicle(self, mover: Any) -> bool:
        """It has really moved, and is not a second box on a vehicle that is tracked."""
        travel = (mover["at"] - mover["first_at"]) * mover["ahead"].conjugate()
        if travel.real < MIN_TRAVEL_M or mover["evidence"] < MIN_EVIDENCE * mover["hits"]:
            return False
        others = self._movers[self._movers["id"] > 0]
        offset = (mover["at"] - others["at"]) * others["ahead"].conj()
        within = (abs(offset.real) < 0.4 * (others["length"] + mover["length"])) & (abs(offset.imag) < 1.2)
        return not (within & (abs(others["ahead"] - mover["ahead"]) < 0.7)).any()


def _held(absentees: list[Absentee]) -> np.ndarray:
    rows = [
        (each.at, (m := each.mover)["ahead"], m["length"], m["width"], 0, 1, m["length"], m["serial"], HELD)
        for each in absentees
    ]
    return np.array(rows, SIGHTING)
