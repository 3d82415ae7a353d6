// The one thing in which the three libraries differ.
int gfxsim_hip_release(void) { return GFXSIM_HIP_RELEASE; }
