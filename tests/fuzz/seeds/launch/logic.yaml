- {MinimumRequiredVersion: 4.33.0}
- gfx942
- - {MacroTile0: 64, DepthU: 16, ISA: &isa [9, 4, 2], KernelNameMin: Other}
  - MacroTile0: 128
    DepthU: 32
    ISA: *isa
- - - [128, 128, 1, 64]
    - [0, 12.5]
