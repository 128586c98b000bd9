def found(report):
    findings = [f for f in report["findings"] if f["source"] == "stubs"]
    assert all(f["severity"] == "advisory" for f in findings)
    return sorted((f["path"], f["line"], f["rule"]) for f in findings)


def test_new_stubs_and_placeholders_are_found(project):
    project.commit({"a.py": "def gutted():\n    return 1\n"})
    project.write(
        {
            "a.py": """
                def gutted():
                    pass
                def refund():
                    raise NotImplementedError
                # ... rest of the code unchanged ...
                x = 1  # TODO: 결제 로직 구현
            """,
            "b.ts": "export const f = () => { throw new Error('Not implemented') }\n",
            "c.go": 'package c\nfunc F() { panic("not implemented") }\n',
            "d.rs": "fn f() { todo!() }\n// 나머지 코드는 동일\n",
        }
    )
    assert found(project.check()) == [
        ("a.py", 2, "stub"),
        ("a.py", 4, "stub"),
        ("a.py", 5, "code-left-out"),
        ("a.py", 6, "placeholder"),
        ("b.ts", 1, "stub"),
        ("c.go", 2, "stub"),
        ("d.rs", 1, "stub"),
        ("d.rs", 2, "code-left-out"),
    ]


def test_declarations_doubles_and_old_stubs_are_no_alarm(project):
    project.commit({"old.py": "def later():\n    pass\n"})
    project.write(
        {
            "old.py": "def later():\n    ...\n",
            "a.py": """
                class Reads(Protocol):
                    def read(self) -> int: ...
                class Shape:
                    @abstractmethod
                    def area(self): pass
                class Store:
                    def load(self): raise NotImplementedError
                @overload
                def f(a: int) -> int: ...
                HELP = "# TODO: implement"
            """,
            "b.py": "class Disk(Store):\n    def load(self): return 1\n",
            "c.pyi": "def f() -> int: ...\n",
            "d.rs": "#[cfg(test)]\nmod tests { fn f() { todo!() } }\n",
            "tests/doubles.py": "def send():\n    pass\n",
        }
    )
    assert found(project.check()) == []
