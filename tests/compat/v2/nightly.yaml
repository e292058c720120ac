{
 "name": "nightly",
 "python": "3.11",
 "torch": [
  {
   "version": ">=1.12",
   "requires": "base<2"
  },
  {
   "version": "1.12.0",
   "variants": "cu102"
  },
  {
   "nightly": {
    "last": 1
   },
   "variants": "cpu"
  }
 ],
 "extensions": [
  {
   "recipe": {
    "name": "ext",
    "package": "ext",
    "build": {
     "kind": "command",
     "command": [
      "sh",
      "build.sh",
      "ext",
      "{out}"
     ]
    },
    "probes": [
     {
      "name": "import",
      "import": "ext"
     },
     {
      "name": "operators",
      "ops": [
       "ext::twice"
      ]
     },
     {
      "name": "call",
      "code": "import torch, ext\nassert torch.ops.ext.twice(2) == 4"
     },
     {
      "name": "exception",
      "code": "import ext\next.wrap_dim(3, 3)",
      "raises": {
       "type": "IndexError",
       "match": "Dimension out of range"
      }
     }
    ]
   },
   "releases": ">=1",
   "latest": 1
  },
  {
   "recipe": {
    "name": "ext",
    "package": "ext",
    "build": {
     "kind": "command",
     "command": [
      "sh",
      "build.sh",
      "ext",
      "{out}"
     ],
     "requires": [
      "tool"
     ]
    },
    "probes": [
     {
      "name": "import",
      "import": "ext"
     },
     {
      "name": "operators",
      "ops": [
       "ext::twice"
      ]
     },
     {
      "name": "call",
      "code": "import torch, ext\nassert torch.ops.ext.twice(2) == 4"
     },
     {
      "name": "exception",
      "code": "import ext\next.wrap_dim(3, 3)",
      "raises": {
       "type": "IndexError",
       "match": "Dimension out of range"
      }
     }
    ],
    "git": "http://127.0.0.1:3/ext"
   },
   "commits": "main",
   "build-with": "1.12.0"
  },
  {
   "recipe": {
    "name": "ext",
    "package": "ext",
    "build": {
     "kind": "command",
     "command": [
      "sh",
      "build.sh",
      "ext",
      "{out}"
     ]
    },
    "probes": [
     {
      "name": "import",
      "import": "ext"
     },
     {
      "name": "operators",
      "ops": [
       "ext::twice"
      ]
     },
     {
      "name": "call",
      "code": "import torch, ext\nassert torch.ops.ext.twice(2) == 4"
     },
     {
      "name": "exception",
      "code": "import ext\next.wrap_dim(3, 3)",
      "raises": {
       "type": "IndexError",
       "match": "Dimension out of range"
      }
     }
    ]
   },
   "releases": "<1",
   "variants": "cpu",
   "index": "http://me:not-a-real-password@127.0.0.1:1/private/{variant}",
   "find-links": "http://127.0.0.1:1/links/linked/",
   "requires": [
    "linked",
    "direct @ http://127.0.0.1:1/simple/direct/direct-1.0-py3-none-any.whl"
   ]
  }
 ],
 "exclude": [
  {
   "extension": [
    "ext@*",
    "ext==0.9*"
   ],
   "torch": [
    "*+cu102",
    "*.dev*"
   ],
   "reason": "enough"
  }
 ],
 "expect": [
  {
   "torch": "1.13.0",
   "cause": "torch-version",
   "reason": "too new"
  },
  {
   "torch": "*+cu102",
   "cause": "pybind11-abi",
   "reason": "another compiler"
  }
 ]
}