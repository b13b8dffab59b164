// Makes one of many runs wait for its turns, and keeps its chatter off the console.
#pragma once

#include "batch/scheduler.hpp"
#include "run/events.hpp"

namespace kjudge {

class ScheduledEvents final : public Events {
 public:
  ScheduledEvents(Events& all, Scheduler& scheduler, size_t lane)
      : all_(all), scheduler_(scheduler), lane_(lane) {}

  void waiting_for_gpu() override { all_.waiting_for_gpu(); }
  void while_building(const std::function<void()>& step) override { scheduler_.build(step); }
  void while_judging(const std::function<void()>& step) override { scheduler_.judge(lane_, step); }

 private:
  Events& all_;
  Scheduler& scheduler_;
  size_t lane_;
};

}  // namespace kjudge
