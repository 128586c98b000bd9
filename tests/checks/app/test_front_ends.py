"""Front ends with no tests, started by their real tools and opened in Chromium."""

import json
import socket
from pathlib import Path

import pytest

from support.apps import from_app, statuses
from support.tools import TOOLS, missing, need

INDEX = '<!doctype html><div id="root"></div><script type="module" src="/src/main.js"></script>'
REACT = {
    "index.html": INDEX.replace("main.js", "main.jsx"),
    "vite.config.js": """
        import react from "@vitejs/plugin-react";
        export default { plugins: [react()] };
    """,
    "src/main.jsx": """
        import { createRoot } from "react-dom/client";
        import { createBrowserRouter, RouterProvider } from "react-router-dom";
        import Billing from "./Billing.jsx";
        const router = createBrowserRouter([
          { path: "/", element: <h1>Welcome</h1> },
          { path: "/settings", children: [{ path: "billing", element: <Billing /> }] },
        ]);
        createRoot(document.getElementById("root")).render(<RouterProvider router={router} />);
    """,
    "src/Billing.jsx": """
        export default function Billing({ card }) {
          const label = "No card";
          function pay() {
            location.assign("/paying");
          }
          return <button onClick={pay}>{label}</button>;
        }
    """,
}


@pytest.fixture(autouse=True)
def _tools(has_sandbox):
    need("chromium")


def commit_app(project, tool, files, *packages):
    need("node")
    if not (installed := TOOLS / tool / "node_modules").is_dir():
        missing(f"{tool} is not installed; see .ci/run")
    (project.root / "node_modules").symlink_to(installed)
    manifest = {
        "type": "module",
        "scripts": {"dev": f"{tool} dev"},
        "dependencies": dict.fromkeys((tool, *packages), "*"),
    }
    project.commit({".gitignore": "node_modules\n", "package.json": json.dumps(manifest), **files})


def the_fault(report):
    (found,) = from_app(report)
    assert report.verdict == "fail"
    assert Path(found["screenshot"]).read_bytes().startswith(b"\x89PNG")
    return found["path"], found["line"]


def test_a_react_page_passes_for_what_it_ran_and_fails_when_the_router_catches_it(project):
    commit_app(project, "vite", REACT, "react", "react-dom", "react-router-dom")
    project.edit("src/Billing.jsx", '"No card"', '"No card yet"')

    report = project.check()

    assert (report.verdict, statuses(report)["/settings/billing"]) == ("pass", "worked")

    project.edit("src/Billing.jsx", "paying", "paid")

    (lines,) = project.check()["lines"]

    assert (lines["ran"], lines["never_run"], lines["by"]) == (1, [4], ["page"])

    project.edit("src/Billing.jsx", '"No card yet"', "card.last4")

    assert the_fault(project.check()) == ("src/Billing.jsx", 2)


def test_a_vue_page_that_crashes_fails_though_its_api_is_out_of_reach(project):
    files = {
        "index.html": INDEX,
        "vite.config.js": """
            import vue from "@vitejs/plugin-vue";
            export default { plugins: [vue()], base: "/shop/" };
        """,
        "src/main.js": """
            import { createApp } from "vue";
            import { createRouter, createWebHashHistory, RouterView } from "vue-router";
            const routes = [{ path: "/cart", component: () => import("./Cart.vue") }];
            const router = createRouter({ history: createWebHashHistory(), routes });
            createApp(RouterView).use(router).mount("#root");
        """,
        "src/items.js": "export const items = () => [];\n",
        "src/Cart.vue": """
            <script setup>
            import { items } from "./items.js";
            const names = items().map((item) => item.name);
            fetch("https://api.example.invalid/prices");
            </script>
            <template><p>{{ names.length }} items</p></template>
        """,
    }
    commit_app(project, "vite", files, "vue", "vue-router")
    project.edit("src/items.js", "[]", "({ list: [] })")

    report = project.check()

    assert the_fault(report) == ("src/Cart.vue", 3)
    assert statuses(report)["/shop/#/cart"] == "broken"


def test_a_sveltekit_page_whose_loader_throws_fails(project):
    files = {
        "svelte.config.js": "export default {};",
        "vite.config.js": """
            import { sveltekit } from "@sveltejs/kit/vite";
            export default { plugins: [sveltekit()] };
        """,
        "src/app.html": "<!doctype html>%sveltekit.head%<body><div>%sveltekit.body%</div></body>",
        "src/routes/blog/+page.svelte": "<h1>Blog</h1>",
        "src/routes/blog/+page.server.js": "export function load({ locals }) {\n  return {};\n}\n",
    }
    commit_app(project, "vite", files, "svelte", "@sveltejs/kit")
    project.edit("src/routes/blog/+page.server.js", "{};", "{ name: locals.user.name };")

    assert the_fault(project.check()) == ("src/routes/blog/+page.server.js", 2)


def test_a_next_page_that_crashes_only_in_the_browser_fails(project):
    files = {
        "app/layout.js": "export default ({ children }) => <html><body>{children}</body></html>;",
        "app/(shop)/pricing/page.js": """
            "use client";
            import { useEffect } from "react";
            export default function Pricing() {
              useEffect(() => {
                document.title = "Pricing";
              }, []);
              return <p>9 a month</p>;
            }
        """,
    }
    commit_app(project, "next", files | {"sayso.toml": "[app]\nbudget = 300"}, "react", "react-dom")
    project.edit("app/(shop)/pricing/page.js", '"Pricing";', "window.plan.name;")

    assert the_fault(project.check()) == ("app/(shop)/pricing/page.js", 5)


def test_a_changed_html_page_is_shown_before_and_after(project, tmp_path):
    project.commit({"index.html": "<!doctype html>\n<h1>Walks</h1>\n"})
    project.edit("index.html", "Walks", "Long walks")

    report = project.check("--html", tmp_path / "report.html")

    (route,) = report["routes"]
    before, after = (Path(route[key]).read_bytes() for key in ("screenshot_before", "screenshot"))
    assert (report.verdict, route["status"]) == ("pass", "worked")
    assert before != after
    assert (tmp_path / "report.html").read_text().count("data:image/png") == 2


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def shop_with_a_proxy():
    # Below the ports that the system hands out, so that no other test can be given it.
    target = f"http://127.0.0.1:{20_000 + free_port() % 10_000}"
    return {
        "index.html": INDEX,
        "vite.config.js": f'export default {{ server: {{ proxy: {{ "/api": "{target}" }} }} }};',
        "src/main.js": """
            const answer = await fetch("/api/books");
            const shelf = answer.ok ? await answer.json() : { books: [] };
            document.body.textContent = `${shelf.books.length} books`;
        """,
    }


def test_a_change_to_the_api_that_breaks_its_front_end_fails(project):
    api = """
        from flask import Flask
        app = Flask(__name__)
        @app.get("/api/books")
        def books():
            return {"books": ["Emma"]}
    """
    commit_app(
        project,
        "vite",
        shop_with_a_proxy() | {"api/app.py": api, "api/requirements.txt": "flask\n"},
    )
    project.edit("api/app.py", '{"books":', '{"titles":')

    report = project.check()

    assert the_fault(report) == ("src/main.js", 3)
    assert statuses(report)["/api/books"] == "worked"


def test_a_page_that_copes_without_its_api_works(project):
    commit_app(project, "vite", shop_with_a_proxy())
    project.edit("src/main.js", "} books", "} titles")

    report = project.check()

    assert (report.verdict, statuses(report)) == ("pass", {"/": "worked"})
