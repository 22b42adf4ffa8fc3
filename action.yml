name: kernel-budget
description: Check CUDA kernels against their budget, with annotations, a job summary and the reports as an artifact.
inputs:
  inputs:
    description: What to check, one path a line. Build directories, JSON reports, logs or binaries.
    default: build
  budget:
    description: The budget file. The default is the build's, or the nearest.
    default: ""
  partial:
    description: '"true" if the inputs are only part of the build.'
    default: "false"
  base:
    description: A build directory, binary or JSON report of the revision to compare with. With it, the action says whose code changed.
    default: ""
  command:
    description: A shell command that runs the kernels. With it, the action times it on the runner's GPU against `rev`, and checks no budget.
    default: ""
  rev:
    description: The revision to time `command` against, which the checkout must have.
    default: ""
  build:
    description: The shell command that builds `rev`. The job has built the checkout.
    default: ""
  time-limit:
    description: The seconds after which `command` is not run again.
    default: "120"
  program:
    description: The kernel-budget program, which the job has installed for its build.
    default: kernel-budget
  artifact:
    description: The artifact's name, which each job of a matrix needs its own of. Empty for no artifact.
    default: kernel-budget
outputs:
  status:
    description: 0 within budget, 1 a violation or a slowdown, 2 could not tell.
    value: ${{ steps.check.outputs.status }}
  code:
    description: '"same" if no kernel''s machine code differs from that in `base`, else "changed" or "unknown". Host code is not compared.'
    value: ${{ steps.check.outputs.code }}
  reports:
    description: The folder with kernels.json, kernels.html, kernels.sarif and summary.md; with `command`, compare.json, .html, .xml and .md.
    value: ${{ steps.check.outputs.reports }}
runs:
  using: composite
  steps:
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
      env:
        INPUT_INPUTS: ${{ inputs.inputs }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_PARTIAL: ${{ inputs.partial }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_REV: ${{ inputs.rev }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_TIME_LIMIT: ${{ inputs.time-limit }}
        INPUT_PROGRAM: ${{ inputs.program }}
    - if: ${{ !cancelled() && inputs.artifact != '' && steps.check.outputs.reports != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.check.outputs.reports }}
