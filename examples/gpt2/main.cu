// Generates text with GPT-2. `gpt2.py` makes the folder, and turns text into tokens and back.
#include <cb/graph.cuh>

#include <iostream>
#include <sstream>

#include "../example.cuh"
#include "by_hand.cuh"
#include "model.cuh"

constexpr const char* usage = R"(usage:
  gpt2                                               checks a tiny random model against plain loops
  gpt2 generate FOLDER STEPS K TEMPERATURE SEED TOKEN...   prints the next tokens, each one of the K likeliest
  gpt2 logits FOLDER TOKEN...                        prints the logits for the next token
  gpt2 time BATCH FIRST COUNT                        prints the milliseconds that GPT-2 small takes for COUNT positions
)";

checkpoint random_checkpoint(const sizes& n, float deviation) {
  const auto values = cb::random_normal<float>(1, n.weights()) * deviation;
  return {n, cb::evaluate(cb::map(cb::cast<real>{}, values))};
}

/// The prompt is positions by texts, and so is the result, which starts with it.
std::vector<int> generate(const checkpoint& from, std::vector<int> prompt, index_t batch,
                          index_t steps, sampler pick) {
  const index_t given = std::ssize(prompt) / batch;
  prompt.resize((given + steps) * batch);
  cb::tensor tokens(prompt, given + steps, batch);
  gpt2 model(from, batch, given);
  const auto via = cb::on(nullptr);  // the default stream, so the host never waits for a token
  for (index_t first = 0, next = given; next < given + steps; first = next++)
    pick(via, model.logits_after(via, cb::slice(tokens, 0, first, next), first), next,
         cb::select(tokens, 0, next));
  return tokens.to_host();
}

std::vector<float> logits_after(const checkpoint& from, const std::vector<int>& prompt) {
  const cb::tensor tokens(prompt, prompt.size(), 1);
  gpt2 model(from, 1, std::ssize(prompt));
  return cb::evaluate(model.logits_after(cb::via::best, tokens, 0)).to_host();
}

bool check_tiny_model() {
  constexpr index_t batch = 2, given = 3, steps = 18;
  constexpr double tolerance = sizeof(real) == 2 ? 0.05 : 1e-4;
  const checkpoint tiny = random_checkpoint(
      {.layers = 2, .heads = 2, .width = 32, .vocabulary = 101, .context = 24}, 0.3F);
  const std::vector<real> on_host = tiny.data.to_host();
  bool right = true;
  for (const index_t k : {1, 5}) {
    const auto text = generate(tiny, {3, 14, 15, 92, 65, 35}, batch, steps, {batch, k, 1, 7});
    int runners_up = 0;
    for (index_t b = 0; b < batch; ++b) {
      gpt2_by_hand reference(tiny.n, on_host.data());
      std::vector<int> so_far;
      std::vector<double> expected;
      for (index_t position = 0; position + 1 < given + steps; ++position) {
        expected = reference.logits_after(so_far.emplace_back(text[position * batch + b]));
        const double chosen = expected.at(text[(position + 1) * batch + b]);
        const auto likelier = std::ranges::count_if(
            expected, [&](double logit) { return logit > chosen + tolerance; });
        if (position + 1 < given) continue;
        right = right && likelier < k;
        runners_up += likelier > 0 ? 1 : 0;
      }
      right = right &&
              std::ranges::equal(logits_after(tiny, so_far), expected,
                                 [&](float a, double e) { return std::abs(a - e) < tolerance; });
    }
    right = right && (runners_up > 0) == (k > 1);
  }
  return right;
}

/// As a CUDA graph, on random weights. The cache is full up to `first`.
double milliseconds_for(index_t batch, index_t first, index_t count) {
  if (!cb::on_gpu) throw std::runtime_error("timing the model needs a GPU");
  const checkpoint small = random_checkpoint(
      {.layers = 12, .heads = 12, .width = 768, .vocabulary = 50257, .context = first + count},
      0.02F);
  cb::tensor<int, 2> tokens(first + count, batch);
  cb::copy(cb::random_uniform<float>(2, first + count, batch) * 50000.0F, tokens);
  gpt2 model(small, batch, std::max(first, count));
  if (first > 0) model.logits_after(cb::via::best, cb::slice(tokens, 0, 0, first), 0);

  const cb::graph step([&](cb::graph::strategy on) {
    model.logits_after(on, cb::slice(tokens, 0, first, first + count), first);
  });
  constexpr int warm_ups = 10, runs = 50;
  const cb::stream stream;
  cb::event start, end;
  for (int run = -warm_ups; run < runs; ++run) {
    if (run == 0) start.record(stream);
    step.launch(stream);
  }
  end.record(stream);
  return 1e3 * end.seconds_since(start) / runs;
}

template <class Number>
Number number(const std::string& word, const char* meaning, std::type_identity_t<Number> least,
              std::type_identity_t<Number> most) {
  Number value{};
  std::istringstream in(word);
  if (in >> value && in.eof() && least <= value && value <= most) return value;
  std::ostringstream fault;
  fault << meaning << " must be from " << least << " to " << most << ", but it is " << word;
  throw std::runtime_error(fault.str());
}

std::vector<int> prompt_from(const std::vector<std::string>& words, int first, const sizes& n) {
  if (std::ssize(words) - first > n.context)
    throw std::runtime_error("the model takes at most " + std::to_string(n.context) + " tokens");
  std::vector<int> tokens;
  for (index_t w = first; w < std::ssize(words); ++w)
    tokens.push_back(number<int>(words[w], "a token", 0, static_cast<int>(n.vocabulary) - 1));
  return tokens;
}

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.empty()) return run(check_tiny_model);
  if (words[0] == "generate" && words.size() > 6) {
    const checkpoint from = load_checkpoint(words[1]);
    const std::vector<int> prompt = prompt_from(words, 6, from.n);
    const auto steps =
        number<index_t>(words[2], "STEPS", 0, from.n.context + 1 - std::ssize(prompt));
    const auto text = generate(from, prompt, 1, steps,
                               {1, number<index_t>(words[3], "K", 1, from.n.vocabulary),
                                number<float>(words[4], "TEMPERATURE", 1e-3F, 1e3F),
                                number<std::uint64_t>(words[5], "SEED", 0, INT64_MAX)});
    for (std::size_t t = prompt.size(); t < text.size(); ++t) std::printf("%d\n", text[t]);
  } else if (words[0] == "logits" && words.size() > 2) {
    const checkpoint from = load_checkpoint(words[1]);
    for (const float logit : logits_after(from, prompt_from(words, 2, from.n)))
      std::printf("%.9g\n", logit);
  } else if (words[0] == "time" && words.size() == 4) {
    std::printf("%.4f\n", milliseconds_for(number<index_t>(words[1], "BATCH", 1, 1024),
                                           number<index_t>(words[2], "FIRST", 0, 4096),
                                           number<index_t>(words[3], "COUNT", 1, 4096)));
  } else {
    std::cerr << usage;
    return 2;
  }
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "gpt2: " << failure.what() << '\n';
  return 1;
}
