#include "inputs/ptx_estimates.hpp"

#include "compiler/ptxas.hpp"
#include "sys/error.hpp"
#include "sys/scratch.hpp"

#include <algorithm>

namespace kb {

namespace {

struct PtxJob {
  std::size_t module = 0;
  const DeviceImage* ptx = nullptr;
  Arch target;
};

Arch virtual_arch(const DeviceImage& ptx) {
  return parse_arch(ptx.arch).value_or(Arch());
}

bool is_same_family(Arch built, Arch gpu) {
  return built.number / 10 == gpu.number / 10;
}

bool ptx_runs_on(Arch built, Arch gpu) {
  return built.suffix == 'a'
             ? built.number == gpu.number
             : built.number <= gpu.number && (built.suffix == 0 || is_same_family(built, gpu));
}

bool cubin_runs_on(Arch built, Arch gpu) {
  return ptx_runs_on(built, gpu) && is_same_family(built, gpu);
}

/// The driver takes the newest PTX that runs on the GPU.
const DeviceImage* ptx_for(const PtxModule& module, Arch gpu) {
  const DeviceImage* best = nullptr;
  for (const DeviceImage& ptx : module.versions) {
    if (ptx_runs_on(virtual_arch(ptx), gpu) && (best == nullptr || virtual_arch(ptx) > virtual_arch(*best))) {
      best = &ptx;
    }
  }
  return best;
}

bool has_cubin_for(const PtxModule& module, Arch gpu) {
  return std::ranges::any_of(module.versions[0].cubins_beside,
                             [&](Arch built) { return cubin_runs_on(built, gpu); });
}

Record ptx_gap(const PtxModule& module, std::string arch, std::string reason) {
  return {{.unmeasured = {{module.gap_source, std::move(arch), std::move(reason)}}}};
}

Record run_ptx_job(const PtxJob& job, const PtxModule& module, const fs::path& ptxas) {
  const fs::path cubin = new_scratch_path().concat(".cubin");
  Record record{.binary = cubin};
  try {
    record.measurements =
        assemble_ptx(ptxas, job.ptx->ptx_file, job.target, cubin, lasting_scratch().guardian());
  } catch (const Error& error) {
    return ptx_gap(module, arch_text(job.target), error.what());
  }
  fs::last_write_time(cubin, fs::last_write_time(job.ptx->ptx_file));
  record.measurements.sources.clear();
  for (Kernel& kernel : record.measurements.kernels) {
    kernel.source.clear();
    kernel.estimated = true;
    kernel.code_file = cubin;
  }
  for (FileAdvisory& remark : record.measurements.advisories) {
    remark.source.clear();
  }
  for (Unmeasured& gap : record.measurements.unmeasured) {
    gap.source = module.gap_source;
  }
  return record;
}

/// Adds the jobs of one module, and returns a gap for each architecture that it has no code for.
std::vector<Record> plan_ptx_jobs(const PtxModule& module, std::size_t index, const PtxTargets& targets,
                                  std::vector<PtxJob>& jobs) {
  std::vector<Record> gaps;
  const auto cannot_run = [&](std::string_view where) {
    return sprint("its PTX is for {}, which cannot run on {}; give --arch another architecture",
                  module.versions[0].arch, where);
  };
  bool runs_anywhere = false;
  for (const Arch gpu : targets.architectures) {
    const DeviceImage* ptx = ptx_for(module, gpu);
    if (has_cubin_for(module, gpu)) {
      runs_anywhere = true;
    } else if (ptx != nullptr) {
      runs_anywhere = true;
      jobs.push_back({index, ptx, {gpu.number, gpu.suffix != 0 ? gpu.suffix : virtual_arch(*ptx).suffix}});
    } else if (targets.are_named) {
      gaps.push_back(ptx_gap(module, arch_text(gpu), cannot_run(arch_text(gpu))));
    }
  }
  if (!runs_anywhere && !targets.are_named) {
    gaps.push_back(ptx_gap(module, module.versions[0].arch, cannot_run("any that ptxas has in that range")));
  }
  return gaps;
}

} // namespace

ReadOptions read_options_for(const InputOptions& options, const fs::path& file) {
  ReadOptions how{.arch = options.arch};
  if (options.ptx_targets) {
    how.keep_ptx = [file](std::string_view text) {
      fs::path copy = new_scratch_path().concat(".ptx");
      write_file(copy, text);
      if (is_file(file)) {
        fs::last_write_time(copy, fs::last_write_time(file)); // `explain` compares it with the source's.
      }
      return copy;
    };
  }
  return how;
}

std::vector<PtxModule> take_ptx_modules(std::vector<DeviceImage>& images, const std::string& label,
                                        const std::string& gap_source) {
  const auto kept =
      std::ranges::stable_partition(images, [](const auto& each) { return each.ptx_file.empty(); });
  std::vector<PtxModule> modules;
  for (DeviceImage& ptx : kept) {
    if (modules.empty() || modules.back().versions[0].container != ptx.container) {
      modules.push_back({label, gap_source});
    }
    modules.back().versions.push_back(std::move(ptx));
  }
  images.erase(kept.begin(), kept.end());
  return modules;
}

std::vector<std::vector<Record>> estimate_ptx(const std::vector<PtxModule>& modules,
                                              const InputOptions& options) {
  std::vector<std::vector<Record>> records;
  if (modules.empty()) {
    return records;
  }
  const fs::path ptxas = find_ptxas();
  if (ptxas.empty()) {
    throw Error("{}: measuring its PTX needs ptxas; add the CUDA toolkit's bin folder to PATH",
                modules[0].label);
  }
  const PtxTargets targets = options.ptx_targets(ptxas);
  std::vector<PtxJob> jobs;
  for (const PtxModule& module : modules) {
    records.push_back(plan_ptx_jobs(module, records.size(), targets, jobs));
  }
  std::vector<Record> made(jobs.size());
  parallel_for(
      jobs.size(), [&](std::size_t i) { made[i] = run_ptx_job(jobs[i], modules[jobs[i].module], ptxas); },
      options.progress);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    records[jobs[i].module].push_back(std::move(made[i]));
  }
  return records;
}

void advise_on_ptx(std::vector<Unmeasured>& gaps) {
  for (Unmeasured& gap : gaps) {
    if (gap.reason == k_ptx_only_reason) {
      gap.reason =
          sprint("built as PTX only, so the driver picks its registers at run time; for an estimate, "
                 "name the GPUs, as in --arch {}",
                 replace_all(gap.arch, "compute_", "sm_"));
    }
  }
}

} // namespace kb
