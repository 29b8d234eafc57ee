#include "frame.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <dptab/core/error.hpp>
#include <dptab/tuning/detail/launch_as_chosen.hpp>
#include <fstream>
#include <iostream>
#include <regex>

#include "spaces.hpp"
#include "tuning/sources.hpp"

namespace dptab::benchmark {
namespace {

std::string device_name([[maybe_unused]] const Settings& settings) {
#ifdef DPTAB_HAS_GPU
  if (settings.on_gpu) return detail::device_name(detail::GpuSpace());
#endif
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.rfind("model name", 0) == 0) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

std::string suffix_of(const LaunchParams& params) {
  return detail::concat('@', static_cast<int>(params.shape), ':', params.team_size, ':',
                        params.lanes_per_item, ':', params.items_per_thread);
}

}  // namespace

Frame::Frame(Settings settings) : settings_(std::move(settings)), device_(device_name(settings_)) {
  std::replace(device_.begin(), device_.end(), ',', ' ');
#ifdef DPTAB_HAS_GPU
  if (settings_.on_gpu) {
    for (const auto& layer : detail::tuning_of(detail::GpuSpace()).layers()) {
      if (layer.rules.empty()) continue;
      std::cerr << "dptab_benchmark: " << layer.role << ": " << layer.verdict << '\n';
    }
  }
#endif
  std::cout.precision(4);
  std::cout << "name,where,ours_ms,peer_ms,floor_ms,device\n";
}

bool Frame::wants(const std::string& name) const {
  return std::regex_search(name, std::regex(settings_.filter));
}

void Frame::fence() const {
  on_space(settings_, [](const auto& space) { space.fence(); });
}

double Frame::time_ms(const std::function<void()>& work) const {
  using Clock = std::chrono::steady_clock;
  const auto once = [&] {
    const auto start = Clock::now();
    for (int call = 0; call < settings_.calls; ++call) work();
    fence();
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count() /
           settings_.calls;
  };
  Kokkos::fence();
  once();
  once();
  std::vector<double> times(settings_.repeats);
  std::generate(times.begin(), times.end(), once);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

double Frame::floor_ms(double bytes) {
  if (!bytes_per_ms_) {
    on_space(settings_, [&](const auto& space) {
      using View = Kokkos::View<int*, typename std::decay_t<decltype(space)>::memory_space>;
      // Far beyond any cache, and long enough to hide the launch.
      const std::size_t count = settings_.on_gpu ? 1U << 28 : 1U << 25;
      const View from("from", count);
      const View to("to", count);
      Kokkos::deep_copy(from, 0x3f91a2b3);
      bytes_per_ms_ = 2.0 * static_cast<double>(count * sizeof(int)) /
                      time_ms([&] { Kokkos::deep_copy(space, to, from); });
    });
  }
  return bytes / *bytes_per_ms_;
}

void Frame::measure(const std::string& name, const std::function<void(const LaunchParams&)>& work,
                    const std::function<void()>& check, std::optional<double> peer_ms,
                    std::optional<double> bytes) {
  const auto floor = bytes ? std::optional(floor_ms(*bytes)) : std::nullopt;
  const auto finish = [&](const std::string& row, const LaunchParams& params) {
    fence();
    check();
    print({row, time_ms([&] { work(params); }), peer_ms, floor});
  };
  work({});
  finish(name, {});
  for (const LaunchParams& params : settings_.launches) {
    try {
      work(params);
    } catch (const Error& refusal) {
      std::cerr << name << suffix_of(params) << " left out: " << refusal.what() << '\n';
      continue;
    }
    finish(name + suffix_of(params), params);
  }
}

void Frame::print(const Row& row) const {
  std::cout << row.name << (settings_.on_gpu ? ",gpu," : ",cpu,") << row.ours << ',';
  if (row.peer) std::cout << *row.peer;
  std::cout << ',';
  if (row.floor) std::cout << *row.floor;
  std::cout << ',' << device_ << std::endl;
}

}  // namespace dptab::benchmark
