"""Which front ends and pages the files show. Nothing is started."""

import json

import pytest

from sayso.checks.app.find import find_apps
from sayso.checks.app.frameworks.front_end.api_ports import likeliest
from sayso.checks.app.frameworks.front_end.nextjs import next_routes
from sayso.checks.app.frameworks.front_end.routers import client_routes, pattern
from sayso.checks.app.frameworks.front_end.sveltekit import kit_routes
from sayso.config.schema import AppConfig

HTML = "<!doctype html><title>Shop</title>"
COMPONENT = "export default function Page() { return null; }"


def package(dev, *dependencies):
    return json.dumps({"scripts": {"dev": dev}, "dependencies": dict.fromkeys(dependencies, "*")})


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"package.json": package("vite --open"), "index.html": HTML}, ["Vite"]),
        ({"web/package.json": package("vite dev"), "web/index.html": HTML}, ["Vite in web/"]),
        ({"package.json": package('concurrently "vite" "tsc -w"'), "index.html": HTML}, ["Vite"]),
        ({"package.json": package("vite dev", "@sveltejs/kit")}, ["Vite"]),
        ({"package.json": package("vite")}, []),
        ({"package.json": package("vite build --watch"), "index.html": HTML}, []),
        ({"package.json": package("vite", "electron"), "index.html": HTML}, []),
        ({"package.json": package("prisma generate && next dev --turbo")}, ["Next.js"]),
        ({"index.html": HTML, "about/index.html": HTML}, ["HTML"]),
        ({"package.json": package("npx serve"), "index.html": HTML}, ["HTML"]),
        ({"web/index.html": "<!-- Counts visits. --><script>counter.init()</script>"}, []),
        ({"index.html": "<p>Tea</p><script>counter.init()</script>"}, ["HTML"]),
        ({"index.html": "---\nlayout: home\n---\n"}, []),
        ({"index.html": HTML + '<script type="module" src="main.ts"></script>'}, []),
        ({"index.html": HTML, "manifest.json": '{"manifest_version": 3}'}, []),
        ({"static/index.html": HTML, "main.go": "package main"}, []),
        ({"examples/basic/index.html": HTML}, []),
    ],
)
def test_front_ends_are_found_by_their_files(scenes, files, names):
    assert [app.name for app in find_apps(scenes.tree(files), AppConfig())] == names


@pytest.mark.parametrize(
    ("router", "expected"),
    [
        (
            """<Route path="/shop" element={<Home />}>
                 <Route path=":id" element={<Private><Cart /></Private>} /></Route>""",
            {"/shop": "Home", "/shop/{id}": "Cart"},
        ),
        (
            "[{ element: <Home />, children: [{ index: true, Component: Cart }] }]",
            {"/": "Cart"},
        ),
        (
            '[{ path: PATHS.cart, component: () => import("@/pages/Cart") }]',
            {"/cart": "Cart"},
        ),
        (
            '<HashRouter><Route path="/cart" element={<Cart />} /></HashRouter>',
            {"/#/cart": "Cart"},
        ),
        (
            '<Router basename="/app"><Route path="cart" element={<Cart />} /></Router>',
            {"/app/cart": "Cart"},
        ),
        ('[{ path: "/cart", label: "A menu" }]', {}),
    ],
)
def test_a_routers_paths_lead_to_their_pages(scenes, router, expected):
    imports = 'import Home from "./pages/Home"; import Cart from "@/pages/Cart";'
    files = {
        "src/App.jsx": f'{imports}\nconst PATHS = {{ cart: "/cart" }};\nconst routes = {router};',
        "src/pages/Home.jsx": COMPONENT,
        "src/pages/Cart.jsx": COMPONENT,
    }

    found = {route.path: route.files[0] for route in client_routes(scenes.tree(files), "")}

    assert found == {path: f"src/pages/{name}.jsx" for path, name in expected.items()}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("users/:id/:tab?", "/users/{id}"),
        (r"/orders/:id(\d+)", "/orders/{id:int}"),
        ("/:pathMatch(.*)*", "/{pathMatch:path}"),
        ("/files/*", "/files/{rest:path}"),
    ],
)
def test_parameters_have_one_spelling(written, expected):
    assert pattern(written) == expected


@pytest.mark.parametrize(
    ("read", "file", "paths"),
    [
        (next_routes, "app/(shop)/items/[id]/page.tsx", ["/items/{id}"]),
        (next_routes, "src/app/[locale]/docs/[[...slug]]/page.js", ["/en/docs"]),
        (next_routes, "app/_parts/page.js", []),
        (next_routes, "app/@modal/(.)photo/page.js", []),
        (next_routes, "app/api/orders/route.ts", []),
        (next_routes, "pages/blog/index.jsx", ["/blog"]),
        (next_routes, "pages/_app.jsx", []),
        (kit_routes, "src/routes/(app)/[slug]/+page.svelte", ["/{slug}"]),
        (kit_routes, "src/routes/+layout.svelte", []),
    ],
)
def test_folders_are_routes(scenes, read, file, paths):
    assert [route.path for route in read(scenes.tree({file: COMPONENT}), "")] == paths


@pytest.mark.parametrize(
    ("values", "source", "ports"),
    [
        ([], 'proxy: { "/api": "http://127.0.0.1:8000" }', (8000,)),
        (["http://localhost:5001/v1"], 'url ?? "http://localhost:8000"', (5001, 8000)),
        ([], "`http://${location.hostname}:4000`", (4000,)),
        (["http://localhost:5173", "postgres://localhost:5432"], "http://localhost:11434", ()),
    ],
)
def test_the_api_is_expected_where_the_front_end_calls(values, source, ports):
    assert likeliest(values, [source], own=5173) == ports
