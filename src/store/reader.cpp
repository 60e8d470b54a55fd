#include <fmt/format.h>

#include "store/image.h"
#include "store/schema.h"
#include "store/store.h"

namespace rafter::store {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw DatabaseError(otherwise);
}

template <class Item>
Item& referred(std::vector<Item>& items, std::int64_t index) {
  require(index >= 0 && index < std::ssize(items), "a row belongs to one that is missing");
  return items[index];
}

void check_tree(const auto& nodes) {
  for (int id = 0; const auto& node : nodes) {
    require(node.id == ++id, "a row is missing");
    require(!node.parent || (*node.parent >= 1 && *node.parent < id), "a parent is out of order");
  }
}

class Reader {
 public:
  explicit Reader(const Database& database) : database_(database) {}

  Profile read_heading() const {
    Profile profile;
    read_list(tables::argument, profile.run.command);
    read_list(tables::pass, profile.run.passes);
    each<Job>(tables::job, [&](std::int64_t, Job job) { profile.job = std::move(job); });
    read_list(tables::rank, profile.job.ranks);
    return profile;
  }

  Profile read() {
    Profile profile = read_heading();
    read_works();
    int runs = 0;
    each<Run>(tables::run, [&](std::int64_t work, Run run) {
      tables::run.fields(profile.run) = tables::run.fields(run);
      profile.total = std::move(referred(works_, work));
      ++runs;
    });
    require(runs == 1, "it does not describe one run");
    read_list(tables::warning, profile.warnings);
    read_list(tables::device, profile.devices);
    read_parts(tables::cache, profile.devices, 0, &Device::caches);
    read_parts(tables::roof, profile.devices, 0, &Device::roofs);
    read_parts(tables::latency, profile.devices, 0, &Device::latencies);
    each<Core>(tables::core,
               [&](std::int64_t id, Core core) { referred(profile.devices, id).core = core; });
    read_tree(tables::kernel, profile.kernels);
    read_parts(tables::culprit, profile.kernels, 1, &Kernel::culprits);
    read_parts(tables::source_line, profile.kernels, 1, &Kernel::source);
    read_parts(tables::assembly_line, profile.kernels, 1, &Kernel::assembly);
    read_tree(tables::call_node, profile.callers);
    read_imported(profile);
    read_data(profile);
    read_timeline(profile);
    read_parts_of_job(profile);
    read_operators(profile.kernels);
    read_gpus(profile);
    return profile;
  }

 private:
  void read_parts_of_job(Profile& profile) {
    each<std::pair<int, RankWork>>(tables::rank_work, [&](std::int64_t id, auto entry) {
      referred(profile.kernels, id < 1 ? -1 : id - 1).ranks.insert(entry);
    });
    each<std::pair<std::string, std::string>>(
        tables::build, [&](std::int64_t, auto entry) { profile.builds.insert(std::move(entry)); });
    each<std::pair<int, int>>(tables::launch_work, [&](std::int64_t work, auto place) {
      referred(referred(profile.kernels, place.first - 1L).launches, place.second).work =
          std::move(referred(works_, work));
    });
    each<Piece>(tables::piece, [&](std::int64_t work, Piece piece) {
      referred(profile.kernels, piece.kernel - 1L);
      if (work != -1) piece.time = std::move(referred(works_, work));
      profile.pieces.push_back(std::move(piece));
    });
    for (const Device& device : profile.devices)
      require(device.copies >= 1 && device.crowding >= 1, "a device is shared by nobody");
  }

  void read_operators(std::vector<Kernel>& kernels) const {
    each<Operator>(tables::operator_row, [&](std::int64_t id, Operator facts) {
      referred(kernels, id < 1 ? -1 : id - 1).op = std::move(facts);
    });
    for (const Kernel& kernel : kernels)
      require(kernel.op.has_value() == (kernel.kind == KernelKind::op), "an operator is not whole");
    each<std::pair<int, Launched>>(tables::launched, [&](std::int64_t id, auto entry) {
      std::optional<Operator>& facts = referred(kernels, id < 1 ? -1 : id - 1).op;
      require(facts && entry.first >= 1 && entry.first < id, "a launch is out of order");
      facts->launched.insert(entry);
    });
  }

  void read_gpus(Profile& profile) {
    std::vector<GpuTime>& gpus = profile.gpus;
    read_list(tables::gpu, gpus);
    each<std::tuple<int, bool, Period>>(tables::gpu_period, [&](std::int64_t work, auto row) {
      auto& [id, is_usual, period] = row;
      period.work = std::move(referred(works_, work));
      (is_usual ? referred(gpus, id).usual : referred(gpus, id).whole) = std::move(period);
    });
    each<Steps>(tables::gpu_steps, [&](std::int64_t id, const Steps& steps) {
      require(steps.count >= 1, "a GPU has steps, but not one");
      referred(gpus, id).steps = steps;
    });
    read_parts(tables::idle_place, gpus, 0, &GpuTime::places);
    read_parts(tables::gpu_gap, gpus, 0, &GpuTime::gaps);
    read_parts(tables::collective_call, gpus, 0, &GpuTime::collectives);
    for (GpuTime& gpu : gpus) {
      referred(profile.devices, gpu.device);
      for (const Gap& gap : gpu.gaps) {
        if (gap.place) referred(gpu.places, *gap.place);
      }
    }
  }

  void read_data(Profile& profile) const {
    read_parts(tables::node_link, profile.devices, 0, &Device::links);
    each<std::pair<int, int>>(tables::cpu_node, [&](std::int64_t id, auto entry) {
      referred(profile.devices, id).node_of_cpu.insert(entry);
    });
    read_list(tables::object, profile.objects);
    each<std::pair<int, double>>(tables::object_node, [&](std::int64_t id, auto entry) {
      referred(profile.objects, id).share_by_node.insert(entry);
    });
    read_parts(tables::object_use, profile.kernels, 1, &Kernel::uses);
    for (const Kernel& kernel : profile.kernels) {
      for (const ObjectUse& use : kernel.uses) referred(profile.objects, use.object);
    }
    read_list(tables::thread_traffic, profile.threads);
  }

  void read_timeline(Profile& profile) {
    each<Window>(tables::window, [&](std::int64_t work, Window window) {
      window.work = std::move(referred(works_, work));
      profile.timeline.push_back(std::move(window));
    });
    each<std::pair<int, double>>(tables::window_kernel, [&](std::int64_t position, auto entry) {
      referred(profile.kernels, entry.first - 1L);
      referred(profile.timeline, position).instructions.insert(entry);
    });
    read_parts(tables::stream_slice, profile.kernels, 1, &Kernel::slices);
  }

  void read_imported(Profile& profile) const {
    const auto kernel = [&](std::int64_t id) -> Kernel& {
      return referred(profile.kernels, id < 1 ? -1 : id - 1);
    };
    const auto evidence = [&](std::int64_t id) -> Evidence& {
      return id == 0 ? profile.evidence : kernel(id).evidence;
    };
    read_list(tables::imports, profile.imports);
    read_parts(tables::launches, profile.kernels, 1, &Kernel::launches);
    each<std::pair<std::string, std::string>>(tables::parameter, [&](std::int64_t id, auto entry) {
      kernel(id).parameters.insert(std::move(entry));
    });
    each<Origin>(tables::origin, [&](std::int64_t id, Origin origin) {
      evidence(id).origins.push_back(std::move(origin));
    });
    each<std::pair<std::string, double>>(tables::counter, [&](std::int64_t id, auto entry) {
      evidence(id).counters.insert(std::move(entry));
    });
  }

  Statement select(const auto& table) const {
    return {database_, fmt::format("SELECT {}, {} FROM {} ORDER BY rowid", table.keys,
                                   table.columns, table.name)};
  }

  // Calls `take` with the key and the contents of each row.
  template <class Row>
  void each(const auto& table, const auto& take) const {
    for (Statement rows = select(table); rows.next();) {
      std::int64_t key = 0;
      Row row{};
      rows.read(std::tuple_cat(std::tie(key), table.fields(row)));
      take(key, std::move(row));
    }
  }

  template <class Row>
  void read_list(const auto& table, std::vector<Row>& list) const {
    each<Row>(table, [&](std::int64_t position, Row row) {
      require(position == std::ssize(list), "a row is missing");
      list.push_back(std::move(row));
    });
  }

  template <class Owner, class Row>
  void read_parts(const auto& table, std::vector<Owner>& owners, int first_id,
                  std::vector<Row> Owner::* parts) const {
    each<Row>(table, [&](std::int64_t owner, Row row) {
      (referred(owners, owner < first_id ? -1 : owner - first_id).*parts).push_back(std::move(row));
    });
  }

  template <class Node>
  void read_tree(const auto& table, std::vector<Node>& nodes) {
    each<Node>(table, [&](std::int64_t work, Node node) {
      node.self = std::move(referred(works_, work));
      nodes.push_back(std::move(node));
    });
    check_tree(nodes);
  }

  void read_works() {
    for (Statement rows = select(tables::work); rows.next();) {
      std::int64_t id = 0;
      bool flops_known = false;
      Work& work = works_.emplace_back();
      rows.read(std::tuple_cat(std::tie(id, flops_known), tables::work.fields(work)));
      require(id == std::ssize(works_) - 1, "a row is missing");
      if (flops_known) work.flops.emplace();
    }
    each<std::pair<Precision, double>>(tables::work_flops, [&](std::int64_t id, auto entry) {
      auto& flops = referred(works_, id).flops;
      require(flops.has_value(), "unknown FLOPs have a value");
      flops->insert(entry);
    });
    each<std::pair<Level, double>>(tables::work_bytes, [&](std::int64_t id, auto entry) {
      referred(works_, id).bytes.insert(entry);
    });
    each<std::pair<Level, Estimate>>(tables::work_estimate, [&](std::int64_t id, auto entry) {
      referred(works_, id).estimates.insert(entry);
    });
    each<Modelled>(tables::work_model, [&](std::int64_t id, const Modelled& modelled) {
      referred(works_, id).modelled = modelled;
    });
    each<std::pair<Level, Method>>(tables::bytes_method, [&](std::int64_t id, auto entry) {
      referred(works_, id).method.bytes.insert(entry);
    });
    each<std::pair<InstructionClass, ClassWork>>(
        tables::work_mix,
        [&](std::int64_t id, auto entry) { referred(works_, id).mix.insert(entry); });
  }

  const Database& database_;
  std::vector<Work> works_;
};

Profile read_with(const std::string& path, auto part) {
  const Image image = read_image(path);
  try {
    Database database(image.bytes);
    migrate(database, image.version);
    Reader reader(database);
    return (reader.*part)();
  } catch (const DatabaseError& error) {
    throw damaged_profile(path, error.what());
  }
}

}  // namespace

Profile read_profile(const std::string& path) { return read_with(path, &Reader::read); }

Profile read_heading(const std::string& path) { return read_with(path, &Reader::read_heading); }

}  // namespace rafter::store
