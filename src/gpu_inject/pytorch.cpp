// Has PyTorch's dispatcher tell of each operator, as it tells its own profiler. Tensors are read
// through its stable C interface. The callback, a list and an IValue have no such interface: their
// layouts are mirrored here, so a release that is newer than they are known for is left alone.
#include <dlfcn.h>

#include <atomic>
#include <memory>
#include <vector>

#include "gpu_inject/journal.h"
#include "gpu_inject/operators.h"

namespace rafter::gpu_inject {
namespace {

constexpr std::uint64_t newest_release = 2 << 8 | 13;

// at::IValue
struct Value {
  std::int64_t payload = 0;
  std::uint32_t tag = 0;
};
constexpr std::uint32_t tensor_tag = 1;

// c10::detail::ListImpl
struct List {
  std::array<void*, 2> header;
  const Value* begin;
  const Value* end;
};

struct Torch {
  const char* (*name)(const void*);
  std::vector<std::string> (*input_types)(const void*);
  int (*hold)(const void*, void**);
  int (*release)(void*);
  int (*dimensions)(void*, std::int64_t*);
  int (*extents)(void*, std::int64_t**);
  int (*strides)(void*, std::int64_t**);
  int (*type)(void*, std::int32_t*);
  // The virtual tables of a dense tensor, and of one that is left out.
  void** plain_tensor;
  void** undefined_tensor;
  // Which word of an at::RecordFunction points to its inputs; their number follows.
  std::size_t inputs_word;
  std::uint32_t integer_tag, truth_tag, real_tag, list_tag;
} torch;

const char* type_name(std::size_t type) {
  constexpr std::array names{"u8", "i8",  "i16",  "i32",  "i64", "f16", "f32", "f64",
                             "?",  "c64", "c128", "bool", "?",   "?",   "?",   "bf16"};
  return type < names.size() ? names[type] : type >= 23 && type <= 26 ? "f8" : "?";
}

// at::ObserverContext, which PyTorch deletes. Most operators launch nothing themselves, so a tensor
// is only held until that is known.
class Observed {
 public:
  explicit Observed(std::span<const Value> inputs) {
    items_.reserve(2 * inputs.size() + 8);
    for (const Value& input : inputs) {
      items_.push_back({Item::start});
      if (input.tag != torch.list_tag) {
        add(input);
        continue;
      }
      const auto* list = reinterpret_cast<const List*>(input.payload);
      for (const Value& value : std::span(list->begin, list->end)) add(value);
    }
  }
  Observed(const Observed&) = delete;
  Observed& operator=(const Observed&) = delete;
  virtual ~Observed() {
    for (const Item& item : items_) {
      if (item.kind == Item::tensor) torch.release(reinterpret_cast<void*>(item.value));
    }
  }

  void finish(std::string text) {
    for (const Item& item : items_) {
      if (item.kind == Item::start) text += '\t';
      if (item.kind == Item::tensor) text += text_of(reinterpret_cast<void*>(item.value)) + ";";
      if (item.kind == Item::odd_tensor) text += "?|?;";
      if (item.kind != Item::integer && item.kind != Item::real) continue;
      text += text.back() == '\t' ? '=' : ',';
      text += item.kind == Item::integer ? std::to_string(item.value) : "?";
    }
    open.write(text);
  }

  OpenOperator open;

 private:
  struct Item {
    enum { start, integer, real, tensor, odd_tensor } kind;
    std::int64_t value = 0;
  };

  void add(const Value& value) {
    if (value.tag == torch.integer_tag) items_.push_back({Item::integer, value.payload});
    if (value.tag == torch.truth_tag) items_.push_back({Item::integer, value.payload & 1});
    if (value.tag == torch.real_tag) items_.push_back({Item::real});
    if (value.tag != tensor_tag) return;
    void** const table = *reinterpret_cast<void***>(value.payload);
    void* held = nullptr;
    if (table == torch.plain_tensor + 2 && torch.hold(&value, &held) == 0) {
      items_.push_back({Item::tensor, reinterpret_cast<std::int64_t>(held)});
    } else if (table != torch.undefined_tensor + 2) {
      items_.push_back({Item::odd_tensor});
    }
  }

  static std::string text_of(void* tensor) {
    std::int64_t count = 0;
    std::int64_t* extents = nullptr;
    std::int64_t* strides = nullptr;
    std::int32_t type = 0;
    if (torch.dimensions(tensor, &count) != 0 || torch.extents(tensor, &extents) != 0 ||
        torch.strides(tensor, &strides) != 0 || torch.type(tensor, &type) != 0)
      return "?|?";
    return tensor_text(type_name(type), {extents, extents + count}, {strides, strides + count});
  }

  std::vector<Item> items_;
};

// The commonest of those that never launch anything.
bool only_arranges(std::string_view name) {
  if (!name.starts_with("aten::")) return false;
  name.remove_prefix(6);
  for (const std::string_view each :
       {"as_strided",    "view",       "t",       "transpose",    "empty",
        "empty_strided", "empty_like", "reshape", "_unsafe_view", "expand",
        "slice",         "select",     "permute", "unsqueeze",    "squeeze",
        "detach",        "to",         "resize_", "set_",         "linear",
        "matmul"}) {
    if (name == each) return true;
  }
  return false;
}

std::unique_ptr<Observed> on_start(const void* record) {
  if (!is_watching() || only_arranges(torch.name(record))) return nullptr;
  const auto* words = static_cast<const std::uintptr_t*>(record) + torch.inputs_word;
  return std::make_unique<Observed>(std::span(reinterpret_cast<const Value*>(words[0]), words[1]));
}

void on_end(const void* record, Observed* observed) {
  if (observed != nullptr && observed->open.close()) observed->finish(torch.name(record));
}

// at::RecordFunctionCallback
struct Callback {
  decltype(&on_start) start = on_start;
  decltype(&on_end) end = on_end;
  double probability = 1;
  std::array<bool, 10> scopes{true};  // operators alone
  bool needs_inputs = true;
  bool needs_outputs = false;
  bool needs_ids = false;
};

// PyTorch's own function is asked for the types in a record that is empty but for one value. Going
// up, the pointer is met before it could be taken for the count.
bool learn_layout() {
  const auto types_with = [](const Value& value) {
    std::array<std::uintptr_t, 128> record{};
    record[torch.inputs_word] = reinterpret_cast<std::uintptr_t>(&value);
    record[torch.inputs_word + 1] = 1;
    return torch.input_types(record.data());
  };
  while (types_with({}).size() != 1) {
    if (++torch.inputs_word == 100) return false;
  }
  for (std::uint32_t tag = tensor_tag + 1; tag < 20; ++tag) {
    const std::string name = types_with({0, tag}).front();
    if (name == "Int") torch.integer_tag = tag;
    if (name == "Bool") torch.truth_tag = tag;
    if (name == "Double") torch.real_tag = tag;
    if (name == "GenericList") torch.list_tag = tag;
  }
  return torch.integer_tag != 0 && torch.truth_tag != 0 && torch.real_tag != 0 &&
         torch.list_tag != 0;
}

bool start_observing(void* library) {
  const auto find = [&]<class Pointer>(Pointer& pointer, const char* name) {
    return (pointer = reinterpret_cast<Pointer>(dlsym(library, name))) != nullptr;
  };
  std::uint64_t (*release)() = nullptr;
  std::uint64_t (*add)(Callback) = nullptr;
  return find(release, "aoti_torch_abi_version") && release() >> 48 <= newest_release &&
         find(add, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") &&
         find(torch.name, "_ZNK2at14RecordFunction4nameEv") &&
         find(torch.input_types,
              "_ZN5torch8profiler4impl10inputTypesB5cxx11ERKN2at14RecordFunctionE") &&
         find(torch.plain_tensor, "_ZTVN3c1010TensorImplE") &&
         find(torch.undefined_tensor, "_ZTVN3c1019UndefinedTensorImplE") &&
         find(torch.hold, "aoti_torch_new_tensor_handle") &&
         find(torch.release, "aoti_torch_delete_tensor_object") &&
         find(torch.dimensions, "aoti_torch_get_dim") &&
         find(torch.extents, "aoti_torch_get_sizes") &&
         find(torch.strides, "aoti_torch_get_strides") &&
         find(torch.type, "aoti_torch_get_dtype") && learn_layout() && add({}) != 0;
}

}  // namespace

void observe_pytorch() {
  static std::atomic<bool> is_tried = false;
  void* library = is_tried ? nullptr : dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library != nullptr && !is_tried.exchange(true) && !start_observing(library))
    write({wire::GpuRecordKind::unknown_pytorch});
  dlerror();
}

}  // namespace rafter::gpu_inject
