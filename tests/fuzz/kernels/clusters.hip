// The workgroups of a cluster pass on a number through plain memory, so only their barrier orders it.
extern "C" __global__ void clusters(int* published, int* seen) {
  const int own = __builtin_amdgcn_cluster_id_x() * 4 + __builtin_amdgcn_cluster_workgroup_id_x();
  if (threadIdx.x == 0) published[own] = own;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  __builtin_amdgcn_s_cluster_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  if (threadIdx.x == 0) seen[own] = published[own ^ 3];
}
