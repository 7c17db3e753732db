"""Who is in the team. Administrators invite, change roles and remove."""

import dash_mantine_components as dmc
from dash import Input, State, set_props

from sushi.errors import SushiError
from sushi.wording import moment
from sushi_dashboard.components.blocks import aria, button, card, notice
from sushi_dashboard.components.controls import choices_of
from sushi_dashboard.components.markup import Node
from sushi_dashboard.components.page import go, refresh, toast
from sushi_dashboard.components.tables import Column, Row, table
from sushi_dashboard.pages.team.state import (
    TeamState,
    choosing,
    done,
    form_row,
    only_if_pressed,
    page,
    question,
)
from sushi_dashboard.services.accounts import team
from sushi_dashboard.services.accounts.credentials import tidy_email
from sushi_dashboard.services.accounts.invitations import VALID_DAYS
from sushi_dashboard.services.people import ROLES, can, current_person
from sushi_dashboard.services.settings import settings
from sushi_dashboard.services.web.auth_routes import public_address

_ROLES_EXPLAINED = (
    "Viewers explore. Editors also import, save and export customer lists. Administrators also manage people."
)
_EMAIL = Column("E-mail address", "email")
_ROLE = Column("Role", "role", cell=lambda row: ROLES[row["role"]])


def section(state: TeamState) -> list[Node]:
    if not settings().sign_in:
        raise SushiError("This server runs without sign-in, so it has no people to manage.")
    members = [member._asdict() for member in team.list_members()]
    columns = [
        Column("Name", "name"),
        _EMAIL,
        _ROLE,
        *([choosing("Change", "email")] if can("admin") else []),
    ]
    listed = card(table(members, columns, "People"), title="People", note=_ROLES_EXPLAINED)
    if not can("admin"):
        return [listed]
    invited = [invitation._asdict() for invitation in team.list_invitations()]
    return [
        *(_member_question(row) for row in members if row["id"] == state.chosen),
        *(_invitation_question(row) for row in invited if row["id"] == state.chosen),
        _invitations(invited),
        listed,
        card(
            form_row(
                dmc.TextInput(
                    id="team-name", value=team.team_name(), className="wide", **aria(label="Team name")
                ),
                button("Rename", "edit", id="team-rename"),
            ),
            title="Team name",
        ),
    ]


@page.action(
    Input("team-invite", "n_clicks"),
    Input("team-email", "n_submit"),
    State("team-email", "value"),
    State("team-invited-role", "value"),
)
def invite(state: TeamState, clicks: int | None, entered: int | None, email: str, role: str) -> None:
    only_if_pressed(clicks, entered)
    _show_link(email, team.invite(email, role))
    refresh()


@page.action(Input("team-withdraw", "n_clicks"))
def withdraw(state: TeamState, clicks: int | None) -> None:
    only_if_pressed(clicks)
    team.withdraw_invitation(state.chosen)
    set_props("team-link", {"children": None})
    done("The link no longer works.")


@page.action(Input("team-set-role", "n_clicks"), State("team-role", "value"))
def set_role(state: TeamState, clicks: int | None, role: str) -> None:
    only_if_pressed(clicks)
    team.set_role(state.chosen, role)
    toast("The role is changed.")
    go(state.link(page.path, tab="people"))  # it may be one's own, which the heading states


@page.action(Input("team-reset", "n_clicks"))
def reset_password(state: TeamState, clicks: int | None) -> None:
    only_if_pressed(clicks)
    member = team.get_member(state.chosen)
    _show_link(member.email, team.invite(member.email, member.role))
    done("Their password works until they use the link.")


@page.action(Input("team-remove", "n_clicks"))
def remove(state: TeamState, clicks: int | None) -> None:
    only_if_pressed(clicks)
    team.remove_member(state.chosen)
    done("Removed, and signed out everywhere.")


@page.action(Input("team-rename", "n_clicks"), State("team-name", "value"))
def rename(state: TeamState, clicks: int | None, name: str) -> None:
    only_if_pressed(clicks)
    team.rename_team(name)
    go(state.link(page.path, tab="people"))


def _invitations(invited: list[Row]) -> Node:
    form = form_row(
        dmc.TextInput(
            id="team-email",
            label="E-mail address",
            debounce=True,
            placeholder="name@example.com",
            className="wide",
        ),
        _role_picker("team-invited-role", "Role", "viewer"),
        button("Make a link", "person-add", primary=True, id="team-invite"),
    )
    expiry = Column("Link expires", "expires_at", cell=lambda row: moment(row["expires_at"]))
    waiting = table(invited, [_EMAIL, _ROLE, expiry, choosing("Withdraw", "email")], "Open invitations")
    note = "SUSHI sends no e-mail: you get a link to pass on."
    return card(form, waiting if invited else None, title="Invite someone", note=note)


def _member_question(member: Row) -> Node:
    is_other = member["id"] != current_person().id
    note = "What someone has saved stays with the team when they are removed."
    if member["role"] == "admin":
        note += " When an administrator loses that role, all open invitations are withdrawn."
    return question(
        f"{member['name']} ({member['email']})",
        note,
        _role_picker("team-role", "New role", member["role"]),
        button("Change role", primary=True, id="team-set-role"),
        button("Make a link for a new password", "reset", id="team-reset"),
        button("Remove from the team", "trash", id="team-remove") if is_other else None,
    )


def _invitation_question(invitation: Row) -> Node:
    confirm = button("Withdraw", primary=True, id="team-withdraw")
    return question(f"Withdraw the link for {invitation['email']}?", "It stops working at once.", confirm)


def _role_picker(name: str, label: str, role: str) -> Node:
    data = choices_of(ROLES)
    return dmc.Select(id=name, label=label, data=data, value=role, allowDeselect=False, w=160)


def _show_link(email: str, path: str) -> None:
    address = public_address(path)
    copy = dmc.CopyButton("Copy", value=address, copiedChildren="Copied", size="xs", h=32)
    box = dmc.TextInput(value=address, readOnly=True, className="wide", **aria(label="Invitation link"))
    advice = (
        f"Send this link to {email.strip()}. It works once, within {VALID_DAYS} days, and is shown only now."
    )
    if any(member.email == tidy_email(email) for member in team.list_members()):
        advice += " They are in the team already, so it sets a new password."
    set_props("team-link", {"children": notice([advice, form_row(box, copy)])})
