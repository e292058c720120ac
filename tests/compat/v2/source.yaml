{
 "name": "source",
 "python": "3.11",
 "torch": {
  "version": "1.12.0",
  "requires": "base<2"
 },
 "extensions": [
  {
   "recipe": {
    "name": "packed",
    "package": "packed",
    "build": {
     "kind": "command",
     "command": [
      "sh",
      "build.sh",
      "packed",
      "{out}"
     ]
    },
    "probes": [
     {
      "name": "import",
      "import": "packed"
     },
     {
      "name": "operators",
      "ops": [
       "packed::twice"
      ]
     },
     {
      "name": "call",
      "code": "import torch, packed\nassert torch.ops.packed.twice(2) == 4"
     },
     {
      "name": "exception",
      "code": "import packed\npacked.wrap_dim(3, 3)",
      "raises": {
       "type": "IndexError",
       "match": "Dimension out of range"
      }
     }
    ]
   },
   "sdists": [
    "1.0"
   ]
  }
 ]
}