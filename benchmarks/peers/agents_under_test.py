"""The two peers, each set up as its own documentation recommends, with its own SQLite persistence."""

import asyncio
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

import agents
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from openai import AsyncOpenAI
from shop import APPROVAL_ABOVE, INSTRUCTIONS, Shop

Play = Callable[[str, str], object]  # one ticket: the customer's id and message


def langchain_agent(shop: Shop, folder: Path, url: str) -> Play:
    review: Any = {
        "allowed_decisions": ["approve", "edit", "reject"],
        "when": lambda request: float(request.tool_call["args"]["amount"]) > APPROVAL_ABOVE,
    }
    agent = create_agent(
        ChatOpenAI(model="scripted", base_url=url, api_key="none", use_responses_api=False),
        [shop.search_policy, shop.list_charges, shop.issue_refund],
        system_prompt=INSTRUCTIONS,
        middleware=[HumanInTheLoopMiddleware({"issue_refund": review})],
        checkpointer=SqliteSaver(sqlite3.connect(folder / "langchain.db", check_same_thread=False)),
    )

    def play(customer_id: str, text: str) -> object:
        shop.customer_id = customer_id
        return agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": customer_id}})

    return play


def openai_agent(shop: Shop, folder: Path, url: str) -> Play:
    async def is_large(_: object, arguments: dict[str, Any], __: str) -> bool:
        return float(arguments["amount"]) > APPROVAL_ABOVE

    agents.set_tracing_disabled(True)
    reads = [agents.function_tool(shop.search_policy), agents.function_tool(shop.list_charges)]
    agent = agents.Agent(
        name="billing",
        instructions=INSTRUCTIONS,
        model=agents.OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=url, api_key="none")),
        tools=[*reads, agents.function_tool(shop.issue_refund, needs_approval=is_large)],
    )
    loop = asyncio.new_event_loop()

    def play(customer_id: str, text: str) -> object:
        shop.customer_id = customer_id
        session = agents.SQLiteSession(customer_id, folder / "openai.db")
        try:
            return loop.run_until_complete(agents.Runner.run(agent, text, session=session))
        finally:
            session.close()

    return play
