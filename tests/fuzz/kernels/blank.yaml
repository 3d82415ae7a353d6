code: blank.hip
buffers: {data: {type: i32, shape: [2048], fill: random}}
grid: [2]
block: [96]
lds: 2048
args: [data]
