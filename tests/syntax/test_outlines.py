import textwrap

import pytest

from sayso.syntax import defined_names, identifiers, outline, with_tests_from

TEMPLATES = {
    "py": "def test_a(self):\n{}\n",
    "ts": "it('a', async () => {{\n{}\n}})",
    "go": "package a\nfunc TestA(t *testing.T) {{\n{}\n}}\n",
    "rs": "#[test]\nfn a() {{\n{}\n}}",
    "java": "class A {{ @Test void a() {{\n{}\n}} }}",
}


def written(language, body):
    text = TEMPLATES[language].format(textwrap.indent(body, "    "))
    (test,) = outline(f"a.{language}", text).tests
    return test


@pytest.mark.parametrize(
    ("language", "body", "assertions", "empty"),
    [
        ("py", "assert f() == 1\nself.assertEqual(f(), 1)\ncheck_sum(1, 1)", 3, False),
        ("py", "with pytest.raises(E):\n  f()", 1, False),
        ("py", "assert True\nassert x == x\nself.assertEqual(1, 1)\nx = 1", 0, True),
        ("py", "assert f() or True", 0, False),
        ("py", "return\nassert f()", 0, True),
        ("py", "if False:\n  assert f()", 0, True),
        ("py", "try:\n  assert f()\nexcept Exception:\n  pass", 0, True),
        ("py", "try:\n  assert f()\nexcept KeyError:\n  pass", 1, False),
        ("py", "f()", 0, False),
        ("ts", "expect(f()).toBe(1); assert.ok(g()); expect(x).to.be.true", 3, False),
        ("ts", "expect(true).toBe(true); expect(x).toEqual(x)", 0, True),
        ("ts", "try { expect(f()).toBe(1) } catch {}", 0, True),
        ("ts", "try { f() } catch (e) { expect(e.code).toBe(1) }", 1, False),
        ("go", 'if f() != 1 { t.Fatal("no") }\nrequire.NoError(t, err)', 2, False),
        ("go", "t.Parallel()\nassert.True(t, true)", 0, True),
        ("rs", "assert_eq!(f(), 1); assert!(true);", 1, False),
        ("rs", "return; assert!(f());", 0, True),
        ("java", "assertEquals(1, f()); assertTrue(true); assertThat(x).isEqualTo(2);", 2, False),
    ],
)
def test_only_assertions_that_can_fail_count(language, body, assertions, empty):
    test = written(language, body)
    assert (test.assertions, test.empty) == (assertions, empty)


@pytest.mark.parametrize(
    ("path", "text", "disabled", "focused"),
    [
        ("a.py", "@pytest.mark.xfail\ndef test_a(): f()", True, False),
        ("a.py", "pytestmark = pytest.mark.skip\ndef test_a(): f()", True, False),
        ("a.py", "def test_a():\n  if x: pytest.skip()\n  f()", False, False),
        ("a.js", "describe.skip('d', () => { it('a', f) })", True, False),
        ("a.js", "for (const c of cs) test.only.each(c)('a', f)", False, True),
        ("a.js", "test('a', { skip: true }, () => f())", True, False),
        ("a.go", "package a\nfunc TestA(t *testing.T) { t.Skip() }", True, False),
        ("a.rs", "#[tokio::test]\n#[ignore]\nasync fn a() {}", True, False),
        ("A.java", "class A { @Disabled @Test void a() {} }", True, False),
    ],
)
def test_markers(path, text, disabled, focused):
    (test,) = outline(path, text).tests
    assert (test.disabled, test.focused) == (disabled, focused)


def test_new_renamed_and_reformatted_tests_leave_the_rest_equal():
    old = outline("a.py", "from m import a\nX = 1\ndef test_a():\n  assert a('é')\n")
    text = 'from m import (a, b)\nX = 1\nclass TestB:\n  def test_b():\n    assert a("é")  # x\n'
    new = outline("a.py", text)
    assert new.shared == old.shared
    assert new.imports - old.imports == {"from m import b"}
    (test,) = new.tests
    assert (test.name, test.line, test.end_line) == (("TestB", "test_b"), 4, 5)
    assert test.fingerprint == old.tests[0].fingerprint
    assert outline("a.py", text.replace("class", "@skip\nclass")).shared != new.shared


def test_a_hook_is_shared_and_a_plain_describe_is_not():
    def shared(text):
        return outline("a.js", text).shared

    assert shared("describe('d', () => { it('a', f) })") == frozenset()
    assert shared("describe('d', () => { beforeEach(f) })") != shared("beforeEach(f)")


def test_names():
    text = "K = 1\nclass A:\n  def f(self, p=q):\n    local = 1  # note\n    self.field = 2\n"
    assert defined_names("a.py", text) == {"K", "A", "f", "p", "field"}
    assert identifiers("a.py", text) == {"K", "A", "f", "self", "p", "q", "local", "field"}
    assert identifiers("a.unknown", "a b-c") == {"a", "b", "c"}


def test_rust_code_takes_the_inline_tests_of_another_version():
    old = "fn f() { 1 }\n/// é\n#[cfg(test)]\nmod t { #[test] fn old() {} }\nmod m { }"
    new = "fn f() { 2 }\n#[cfg(test)]\nmod t { #[test] fn new() {} }\nmod m { #[test] fn b() {} }"
    mixed = with_tests_from("a.rs", old, new)
    assert "{ 1 }" in mixed
    assert {test.name for test in outline("a.rs", mixed).tests} == {("t", "new"), ("m", "b")}
    assert with_tests_from("a.rs", old, "").split() == [
        "fn",
        "f()",
        "{",
        "1",
        "}",
        "mod",
        "m",
        "{",
        "}",
    ]
    assert with_tests_from("a.py", "a", "b") == "a"
