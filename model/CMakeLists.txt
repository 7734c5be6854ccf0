add_library(pp_model STATIC bill.c contest.c decide.c guess.c ledger.c profile.c explain.c portability.c prior.c rates.c skokkos.c)
target_link_libraries(pp_model PUBLIC pp_base)
