"""Test code as AltWalker takes it. Nothing here knows of traipse."""

from typing import Any

from .house import House

house = House()


def setUpRun() -> None:
    global house
    house = House()


class Door:
    def v_outside(self) -> None:
        assert not house.is_inside

    def v_inside(self) -> None:
        assert house.is_inside

    def e_knock(self, data: dict[str, Any]) -> None:
        house.knocks += 1
        assert int(data.get("knocks", house.knocks)) == house.knocks

    def e_be_let_in(self) -> None:
        house.is_inside = house.knocks >= 2

    def e_look_under_mat(self, data: dict[str, Any]) -> None:
        data["hasKey"] = True

    def e_unlock(self) -> None:
        house.is_inside = True

    def e_leave(self) -> None:
        house.is_inside = False


class Lamp:
    def v_dark(self) -> None:
        assert not house.is_lit

    def v_lit(self) -> None:
        assert house.is_lit

    def e_switch(self) -> None:
        house.is_lit = not house.is_lit
