# 0.12 goes with torch 1.11, 0.13 with 1.12, 0.14 with 1.13, 0.17 with 2.2 and 0.18, the last, with 2.3.
name: torchtext
git: https://github.com/pytorch/text
package: torchtext
build: {kind: wheel, requires: ["setuptools<70", wheel, "cmake<4", ninja]}
probes:
  - {name: import, import: [torchtext, torchtext.vocab]}
  - name: vocab
    code: |
      from torchtext.vocab import build_vocab_from_iterator
      vocab = build_vocab_from_iterator([["b", "a", "b"]])
      assert vocab(["a", "b"]) == [1, 0]
  # The type is right either way; a separate pybind11 runtime shows as C++ frames in the message.
  - name: missing-file
    code: |
      import torchtext
      from torchtext import _torchtext
      _torchtext._build_vocab_from_text_file_using_python_tokenizer("doesnotexist", 10, 10)
    raises: {type: RuntimeError, match: Cannot open input file}
