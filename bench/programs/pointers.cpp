// A branchy, pointer-heavy program: trees, hash tables, strings and virtual calls.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

unsigned long next(unsigned long& state) {
  state = state * 6364136223846793005UL + 1442695040888963407UL;
  return state >> 33;
}

struct Expression {
  virtual ~Expression() = default;
  virtual long value(long input) const = 0;
};

struct Input : Expression {
  long value(long input) const override { return input; }
};

struct Choice : Expression {
  std::unique_ptr<Expression> left;
  std::unique_ptr<Expression> right;
  long value(long input) const override {
    const long first = left->value(input + 1);
    return first % 3 == 0 ? first / 3 : first + right->value(input ^ first) % 1000;
  }
};

std::unique_ptr<Expression> grow(int depth, unsigned long& state) {
  if (depth == 0 || (depth < 10 && next(state) % 8 == 0)) return std::make_unique<Input>();
  auto choice = std::make_unique<Choice>();
  choice->left = grow(depth - 1, state);
  choice->right = grow(depth - 1, state);
  return choice;
}

}  // namespace

int main() {
  unsigned long state = 1;
  long sum = 0;
  for (int round = 0; round < 50; ++round) {
    std::map<unsigned long, int> tree;
    std::unordered_map<std::string, int> table;
    std::vector<std::string> words;
    for (int item = 0; item < 150'000; ++item) {
      sum += ++tree[next(state) % 100'000];
      sum += ++table[words.emplace_back(std::to_string(next(state) % 50'000))];
    }
    std::ranges::sort(words);
    const auto expression = grow(16, state);
    for (int input = 0; input < 300; ++input) sum += expression->value(input);
  }
  std::printf("%ld\n", sum);
}
