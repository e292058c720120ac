"""Python scripts that notice when they are not run as `python file.py`. Those named bad_* fail."""

import textwrap

_PARTS = {
    "pickle": """
        import pickle
        class Net: pass
        assert type(pickle.loads(pickle.dumps(Net()))) is Net
    """,
    "spawn": """
        import multiprocessing
        class Answer: pass
        def work(queue): queue.put(Answer())
        if __name__ == "__main__":
            context = multiprocessing.get_context("spawn")
            queue = context.SimpleQueue()
            child = context.Process(target=work, args=[queue])
            child.start()
            child.join()
            assert child.exitcode == 0 and type(queue.get()) is Answer
    """,
    "fork": """
        import os
        if __name__ == "__main__":
            child = os.fork()
            if child == 0:
                raise SystemExit(3)
            assert os.WEXITSTATUS(os.waitpid(child, 0)[1]) == 3
    """,
    "dataclass": """
        from dataclasses import dataclass
        from typing import ClassVar
        @dataclass
        class Options:
            known: "ClassVar[int]"
            size: int
        Options(3)
    """,
    "getsource": """
        import inspect
        class Layer: pass
        assert "class Layer" in inspect.getsource(Layer)
    """,
    "file": """
        import os, sys
        assert "a needle, \u00e9" in open(__file__, encoding="utf-8").read()
        assert sys.argv == [__file__] and sys.path[0] == os.path.dirname(__file__)
    """,
    "arguments": """
        import argparse
        argparse.ArgumentParser().parse_args()
    """,
    "main_module": """
        import __main__
        if __name__ == "__main__":
            assert vars(__main__) is globals() and __builtins__.len is len and __spec__ is None
    """,
    "bad_main_guard": "if __name__ == '__main__': raise RuntimeError",
    "bad_atexit": "import atexit, os\natexit.register(os._exit, 1)",
    "bad_doctest": """
        import doctest
        def add():
            '''
            >>> 1 + 1
            3
            '''
        assert not doctest.testmod().failed
    """,
    "bad_unittest": """
        import unittest
        class Test(unittest.TestCase):
            def test_sum(self): self.assertEqual(1 + 1, 3)
        assert unittest.main(exit=False).result.wasSuccessful()
    """,
}
_ENDINGS = {
    "exit_0": """
        import sys
        def main(): return 0
        if __name__ == "__main__":
            sys.exit(main())
    """,
    "exit_none": "if __name__ == '__main__': exit()",
    "unittest_main": """
        import unittest
        class Sound(unittest.TestCase):
            def test_sum(self): self.assertEqual(1 + 1, 2)
        if __name__ == "__main__":
            unittest.main()
    """,
    "bad_exit_1": "import sys\nsys.exit(1)",
    "bad_exit_text": "raise SystemExit('0')",
}
PARTS = {name: textwrap.dedent(code) + "\n" for name, code in _PARTS.items()}
ENDINGS = {name: textwrap.dedent(code) + "\n" for name, code in _ENDINGS.items()}
# An interpreter with a thread cannot be forked, so its probes take another path.
THREAD = "import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()\n"
