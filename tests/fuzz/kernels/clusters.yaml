code: clusters.hip
needs: [clusters]
buffers:
  published: {type: i32, shape: [32]}
  seen: {type: i32, shape: [32], expect: i ^ 3}
grid: [32]
cluster: [4]
block: [64]
args: [published, seen]
