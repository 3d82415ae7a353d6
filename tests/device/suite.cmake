add_dependencies(test_device gfxsim_hip gfxsim-device)
